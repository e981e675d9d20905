package webhook

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/tool-gateway/gateway/internal/exec"
	"github.com/tool-gateway/gateway/internal/outbound"
	"github.com/tool-gateway/gateway/internal/rawjson"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/template"
	"github.com/tool-gateway/gateway/tool"
)

// request builds one call's request. [template.Refusal] turns its error into a result.
func (p *plan) request(ctx context.Context, use tool.Use) (*http.Request, error) {
	// An input that only passes through as the body is not taken apart.
	passThrough := p.encoding == spec.EncodingJSON && p.body == nil && len(p.placed) == 0 && len(use.Input) > 0
	input := use.Input
	if passThrough {
		input = nil
	}
	v, err := template.NewValues(ctx, input)
	if err != nil {
		return nil, err
	}
	var body []byte
	var extra rawjson.Object
	switch {
	case p.toolUse:
		body = exec.EncodeUse(use)
	case passThrough:
		body = use.Input
	case p.encoding == spec.EncodingNone:
		extra = p.unplaced(v)
	default:
		if body, err = p.encodeBody(v); err != nil {
			return nil, err
		}
	}
	address, err := p.url(v, extra)
	if err != nil {
		return nil, err
	}
	var content io.Reader
	if body != nil {
		content = bytes.NewReader(body)
	}
	req, err := http.NewRequestWithContext(ctx, p.method, address, content)
	if err != nil {
		return nil, outbound.WithoutURL(err)
	}
	return req, p.setHeaders(ctx, req.Header, v, body)
}

func (p *plan) unplaced(v *template.Values) rawjson.Object {
	var rest rawjson.Object
	for _, argument := range v.Arguments() {
		if !p.placed[argument.Name] {
			rest = append(rest, argument)
		}
	}
	return rest
}

// encodeBody returns nil when the whole body is an absent parameter.
func (p *plan) encodeBody(v *template.Values) ([]byte, error) {
	var value []byte
	if p.body == nil {
		value = p.unplaced(v).JSON()
	} else {
		rendered, present, err := p.body.Render(v)
		if !present {
			return nil, err
		}
		value = rendered
	}
	switch {
	case p.encoding == spec.EncodingJSON:
		return value, nil
	case rawjson.IsNull(value):
		return nil, nil
	case p.encoding == spec.EncodingText:
		return []byte(rawjson.Text(value)), nil
	}
	members, err := rawjson.ParseObject(value)
	if err != nil {
		return nil, template.Unfitf("the body is sent as a form, so it must be an object")
	}
	form := pairs{separator: "&", reserved: p.formKeys, out: []byte{}}
	for _, member := range members {
		if err := form.add(member.Name, member.Value, p.formStyles[member.Name]); err != nil {
			return nil, err
		}
	}
	return form.out, nil
}

func (p *plan) contentType() string {
	switch p.encoding {
	case spec.EncodingForm:
		return "application/x-www-form-urlencoded"
	case spec.EncodingText:
		return "text/plain; charset=utf-8"
	default:
		return "application/json"
	}
}

func (p *plan) setHeaders(ctx context.Context, header http.Header, v *template.Values, body []byte) error {
	key := tool.CallFrom(ctx).IdempotencyKey
	if key == "" {
		key = rand.Text()
	}
	values := []string{"tool-gateway", "application/json, */*;q=0.8", key, p.contentType()} // one allocation
	header["User-Agent"], header["Accept"], header["Idempotency-Key"] = values[0:1:1], values[1:2:2], values[2:3:3]
	if body != nil {
		header["Content-Type"] = values[3:]
	}
	if trace.SpanContextFromContext(ctx).IsValid() {
		propagation.TraceContext{}.Inject(ctx, propagation.HeaderCarrier(header))
		header.Del("Tracestate") // it is the caller's text
	}
	for _, h := range p.styledHeaders {
		if value := v.Param(loneParam(h.Value)); value != nil && !rawjson.IsNull(value) {
			if err := h.Set(v, header, expand("", value, h.style, func(text string) string { return text })); err != nil {
				return err
			}
		}
	}
	if err := p.credentials.Apply(ctx, v, header); err != nil {
		return err
	}
	if err := p.setCookies(header, v); err != nil {
		return err
	}
	return p.sign(header, v, key, body)
}

func (p *plan) setCookies(header http.Header, v *template.Values) error {
	if len(p.cookies) == 0 {
		return nil
	}
	cookies := pairs{separator: "; ", reserved: keySet{}, out: []byte(header.Get("Cookie"))}
	for _, set := range (&http.Request{Header: header}).Cookies() {
		cookies.reserved.add(set.Name)
	}
	for _, f := range p.cookies {
		cookies.reserved.add(f.key)
	}
	err := cookies.addFields(p.cookies, v)
	if len(cookies.out) > 0 {
		header.Set("Cookie", string(cookies.out))
	}
	return err
}

func newSigner(secret string) (*standardwebhooks.Webhook, error) {
	signer, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return nil, errors.New(`the signing secret must be base64, with or without the prefix "whsec_"`)
	}
	return signer, nil
}

// sign adds the Standard Webhooks headers.
func (p *plan) sign(header http.Header, v *template.Values, id string, body []byte) error {
	if p.signingSecret == nil {
		return nil
	}
	secret, _, err := p.signingSecret.Text(v)
	if err != nil {
		return err
	}
	v.Conceal(strings.TrimPrefix(secret, "whsec_"))
	signer, err := newSigner(secret)
	if err != nil {
		return err
	}
	now := time.Now()
	signature, err := signer.Sign(id, now, body)
	header.Set(standardwebhooks.HeaderWebhookID, id)
	header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return err
}
