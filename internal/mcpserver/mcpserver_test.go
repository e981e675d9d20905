package mcpserver

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"github.com/tool-gateway/gateway/internal/rawjson"
)

func TestOrigins(t *testing.T) {
	for origin, allowed := range map[string]bool{
		"": true, "http://localhost:6274": true, "http://127.0.0.1": true, "http://[::1]:80": true, "https://app.example": true,
		"null": false, "http://app.example": false, "https://app.example:8443": false, "https://app.example.other.example": false,
		"http://localhost.other.example": false, "http://127.0.0.1.other.example": false, "http://localhost@other.example": false, "%": false,
	} {
		if err := checkOrigin(origin, []string{"https://App.example/"}); errors.Is(err, ErrOrigin) == allowed {
			t.Errorf("%q gave %v", origin, err)
		}
	}
}

func TestArgumentsAreLiftedWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		space := rapid.StringMatching(`[ \r\n\t]{0,3}`).Draw(t, "space")
		text := rawjson.String(rapid.String().Draw(t, "text"))
		arguments := fmt.Sprintf(`{"arguments":%s,%s"n":%s}`, text, space, rapid.StringMatching(`-?[1-9][0-9]{0,40}`).Draw(t, "digits"))
		envelope := `%[1]s{"id":%[2]s,"params":{"arguments":%[1]s%[3]s%[1]s,"name":%[2]s},"method":"tools/call"}`
		body := fmt.Appendf(nil, envelope, space, text, arguments)
		var x exchange
		if err := x.decode(body); err != nil {
			t.Fatal(err)
		}
		x.liftArguments()
		if rest := x.forSDK(); string(x.arguments) != arguments || string(rest) != fmt.Sprintf(envelope, space, text, "{}") {
			t.Fatalf("split into %s and %s", rest, x.arguments)
		}
	})
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{
		`{"method":"tools/call","params":{"arguments":{"a":1,"a":2},"arguments":null}}`, `[{},1]`, `{"method":7,`, `{"params":[]}`, ``, `null`,
		`{"id":1,"method":"tools/call","params":{"_meta":{"traceparent":"x","tool-gateway/idempotencyKey":"k"},"arguments":{}},"id":"a"}`,
	} {
		f.Add([]byte(seed))
	}
	valid := func(data []byte) bool {
		return jsontext.Value(data).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		x := exchange{http: &http.Request{}}
		if err := x.decode(body); (err == nil) != valid(body) {
			t.Fatalf("got %v", err)
		} else if err != nil {
			return
		}
		if x.liftArguments(); !valid(x.forSDK()) || x.arguments != nil && !valid(x.arguments) {
			t.Fatalf("lifted %s", x.arguments)
		}
		if sealed, asked := x.readEnvelope(); sealed != (envelope{}) && (!x.at(x.message.ID).IsValid() || asked.name != x.message.Params.Name) {
			t.Fatalf("read id %s and %+v", x.at(x.message.ID), asked)
		}
	})
}

func TestARequestIDCannotImitateTheListingMark(t *testing.T) {
	recorder := httptest.NewRecorder()
	answer := &response{writer: recorder, listing: []byte(`[1]`)}
	result, _ := json.Marshal(&listResult{Tools: "listing"})
	id := rawjson.String(listingMark)
	_, _ = fmt.Fprintf(answer, `{"id":%s,"result":%s}`, id, result)
	if want := fmt.Appendf(nil, `{"id":%s,"result":{"tools":[1]}}`, id); !bytes.Equal(recorder.Body.Bytes(), want) {
		t.Errorf("got %s, want %s", recorder.Body, want)
	}
}

func TestRefusalComesOnlyBeforeTheFirstByte(t *testing.T) {
	failure := errors.New("overloaded")
	for _, begun := range []bool{false, true} {
		recorder := httptest.NewRecorder()
		answer := &response{writer: recorder}
		if begun {
			_ = http.NewResponseController(answer).Flush()
		}
		inTime := answer.refuse(failure)
		_, _ = answer.Write([]byte("x"))
		if inTime == begun || (answer.finish() == nil) != begun || (recorder.Body.Len() > 0) != begun {
			t.Errorf("begun %t: in time %t, refusal %v, body %q", begun, inTime, answer.finish(), recorder.Body)
		}
	}
}
