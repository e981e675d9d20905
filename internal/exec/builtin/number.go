package builtin

import (
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"
)

const (
	maxDigits = 10_000
	maxBits   = 33_220 // enough for maxDigits
	// maxWork allows this many steps on fractions of the greatest size.
	maxWork int64 = 16 * maxBits * maxBits

	// maxExactDecimals is the longest fraction that is written out in full.
	maxExactDecimals = 100
	roundedDigits    = 20
	// float64Digits is what a value that has been through floating point is good for.
	float64Digits = 15
)

var (
	errDivisionByZero = errors.New("division by zero")
	errTooLarge       = errors.New("a value needs more than the limit of 10,000 digits")
)

// number is a fraction of bounded size.
type number struct {
	*big.Rat
	approximate bool
}

func parseNumber(literal string) (number, error) {
	if _, exponent, ok := strings.Cut(strings.ToLower(literal), "e"); ok {
		if n, err := strconv.Atoi(exponent); err != nil || n > maxDigits || n < -maxDigits {
			return number{}, errTooLarge
		}
	}
	value, ok := new(big.Rat).SetString(literal)
	if !ok {
		return number{}, errSyntax
	}
	return number{Rat: value}.bounded()
}

func (n number) bits() int { return max(n.Num().BitLen(), n.Denom().BitLen()) }

func (n number) bounded() (number, error) {
	if n.bits() > maxBits {
		return number{}, errTooLarge
	}
	return n, nil
}

// cost estimates the work of an operation. Reducing a fraction takes quadratic time, and dwarfs the rest.
func (n number) cost(operator string, m number) int64 {
	bits := int64(max(n.bits(), m.bits()))
	switch {
	case n.IsInt() && m.IsInt() && operator != "/" && operator != "%":
		return 0
	case operator == "^" || operator == "**":
		power, _ := m.Float64()
		bits = int64(min(float64(n.bits())*math.Abs(power), maxBits))
	}
	return bits * bits
}

func (n number) apply(operator string, m number) (number, error) {
	result := number{new(big.Rat), n.approximate || m.approximate}
	if (operator == "/" || operator == "%") && m.Sign() == 0 {
		return number{}, errDivisionByZero
	}
	switch operator {
	case "+":
		result.Add(n.Rat, m.Rat)
	case "-":
		result.Sub(n.Rat, m.Rat)
	case "*":
		result.Mul(n.Rat, m.Rat)
	case "/":
		result.Quo(n.Rat, m.Rat)
	case "%":
		result.Quo(n.Rat, m.Rat)
		floor := new(big.Int).Div(result.Num(), result.Denom())
		result.Sub(n.Rat, result.Mul(result.SetInt(floor), m.Rat))
	case "^", "**":
		return n.power(m)
	default:
		return number{}, errSyntax
	}
	return result.bounded()
}

func (n number) power(exponent number) (number, error) {
	if n.Sign() == 0 && exponent.Sign() < 0 {
		return number{}, errDivisionByZero
	}
	if !exponent.IsInt() {
		return n.root(exponent)
	}
	times := new(big.Int).Abs(exponent.Num())
	leastBits := new(big.Int).Mul(times, big.NewInt(int64(n.bits()-1)))
	if leastBits.Cmp(big.NewInt(maxBits)) > 0 {
		return number{}, errTooLarge
	}
	if n.bits() == 1 && times.BitLen() > 1 { // for 0, 1 and -1 only the exponent's parity matters
		times.SetUint64(uint64(2 + times.Bit(0)))
	}
	result := number{new(big.Rat), n.approximate || exponent.approximate}
	result.SetFrac(new(big.Int).Exp(n.Num(), times, nil), new(big.Int).Exp(n.Denom(), times, nil))
	if exponent.Sign() < 0 {
		result.Inv(result.Rat)
	}
	return result.bounded()
}

// root raises to a power that is not whole, which in general has no exact answer.
func (n number) root(exponent number) (number, error) {
	if n.Sign() < 0 {
		return number{}, errors.New("a negative number has no fractional power")
	}
	base, _ := n.Float64()
	power, _ := exponent.Float64()
	value := math.Pow(base, power)
	if math.IsInf(base, 0) || math.IsInf(value, 0) || n.Sign() != 0 && min(base, value) < 1e-307 {
		return number{}, errors.New("a fractional power works only on values between 1e-307 and 1e308")
	}
	return number{new(big.Rat).SetFloat64(value), true}, nil
}

func (n number) String() string {
	if n.approximate {
		return new(big.Float).SetRat(n.Rat).Text('g', float64Digits)
	}
	if decimals, exact := n.FloatPrec(); exact && decimals <= maxExactDecimals {
		return n.FloatString(decimals)
	}
	if n.Num().CmpAbs(n.Denom()) > 0 {
		return n.FloatString(roundedDigits) // the whole part keeps every digit
	}
	return new(big.Float).SetPrec(128).SetRat(n.Rat).Text('g', roundedDigits)
}
