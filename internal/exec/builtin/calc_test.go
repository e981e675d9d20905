package builtin_test

import (
	"fmt"
	"math/big"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tool-gateway/gateway/internal/exec/builtin"
	"github.com/tool-gateway/gateway/internal/rawjson"
)

func expression(text string) string { return `{"expression":` + string(rawjson.String(text)) + `}` }

func TestCalc(t *testing.T) {
	calc := builtin.Calc()
	for text, want := range map[string]string{
		"6*7": "42", "7/2": "3.5", "0.1+0.2": "0.3", " 1 +\r\n2 ": "3", "010+.5+1.": "11.5", "1e3-1E-1": "999.9",
		"2+3*4": "14", "(2+3)*4": "20", "8-3-2": "3", "8/4/2": "1", "--1": "1", "1--1": "2", "-0": "0",
		"2^3^2": "512", "2**10": "1024", "-2^2": "-4", "(-2)^2": "4", "2*3^2": "18", "2^-2": "0.25", "2^-1*4": "2",
		"0^0": "1", "0^5": "0", "(-1)^(10^100+1)": "-1", "9^0.5": "3", "2^0.5": "1.4142135623731",
		"7%3": "1", "-7%3": "2", "7%-3": "-2", "5.5%2": "1.5",
		"1/3": "0.33333333333333333333", "1/3*3": "1", "2/3/10^30": "6.6666666666666666667e-31",
		"1234567890123456789012345+1": "1234567890123456789012346",
		"2^100":                       "1267650600228229401496703205376",
		"10^9999":                     "1" + strings.Repeat("0", 9999),
	} {
		if got := invoke(t.Context(), calc, expression(text)); got.Failed() || textOf(got) != want {
			t.Errorf("%s = %s %.60q, want %.60s", text, got.Outcome, textOf(got), want)
		}
	}
}

func TestCalcRefuses(t *testing.T) {
	calc := builtin.Calc()
	for text, want := range map[string]string{
		"1/0": "division by zero", "1%0": "division by zero", "0^-1": "division by zero",
		"9^9^9": "limit", "1e999999999": "limit", "10^9999*10^9999": "limit", "0.5^(10^30)": "limit",
		"(-8)^0.5": "negative", "(10^400)^0.5": "between",
		"": "well formed", "1+": "well formed", "(1": "well formed", "2 3": "well formed", "2(3)": "well formed",
		"7//2": "well formed", "7/*1*/": "well formed", "1.2.3": "well formed", "2***3": "well formed",
		"len('a')": "not allowed", "1,000": "not allowed", "0x10": "not allowed", "1<2": "not allowed",
		strings.Repeat("1+", 3000) + "1":                 "4096",
		"3^20000/7^11000" + strings.Repeat("+1-1", 1000): "limit on steps",
	} {
		if got := invoke(t.Context(), calc, expression(text)); !got.Failed() || !strings.Contains(textOf(got), want) {
			t.Errorf("%.40s = %s %.200q, want an error with %q", text, got.Outcome, textOf(got), want)
		}
	}
}

func TestCalcIsExactOnIntegers(t *testing.T) {
	calc := builtin.Calc()
	rapid.Check(t, func(t *rapid.T) {
		draw := func() *big.Int {
			n, _ := new(big.Int).SetString(rapid.StringMatching(`-?[1-9][0-9]{0,60}`).Draw(t, "n"), 10)
			return n
		}
		a, b, c := draw(), draw(), draw()
		text := fmt.Sprintf("%v*%v-%v/%v*%v", a, b, c, a, a)
		want := new(big.Int).Sub(new(big.Int).Mul(a, b), c)
		if got := textOf(invoke(t.Context(), calc, expression(text))); got != want.String() {
			t.Fatalf("%s = %s, want %s", text, got, want)
		}
	})
}

func FuzzCalc(f *testing.F) {
	for _, seed := range []string{"1+2*(3-4)^-5%6", "2^.5/1e-3", "((((9^9)^9)^9)^9)"} {
		f.Add(seed)
	}
	calc := builtin.Calc()
	f.Fuzz(func(t *testing.T, text string) {
		got := invoke(t.Context(), calc, expression(text))
		if _, isNumber := new(big.Rat).SetString(textOf(got)); isNumber == got.Failed() {
			t.Fatalf("%s = %s %q", text, got.Outcome, textOf(got))
		}
	})
}

func BenchmarkCalcAtItsLimits(b *testing.B) {
	calc, input := builtin.Calc(), expression("3^20000/7^11000"+strings.Repeat("+1-1", 7))
	for b.Loop() {
		if got := invoke(b.Context(), calc, input); got.Failed() {
			b.Fatal(textOf(got))
		}
	}
}
