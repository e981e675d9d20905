package openapi

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"time"

	"github.com/tool-gateway/gateway/internal/outbound"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/internal/template"
)

const (
	maxDocumentBytes = 64 << 20
	fetchTimeout     = time.Minute
)

var errTooLarge = fmt.Errorf("the description is larger than the limit of %d MiB", maxDocumentBytes>>20)

type statusError int

func (e statusError) Error() string {
	return fmt.Sprintf("fetching the description gave HTTP %d %s", int(e), http.StatusText(int(e)))
}

// fetch asks without credentials first, because a description often lies with a third party.
// It asks again with them only where the API's own requests would take them.
func fetch(ctx context.Context, src spec.Source, where *locator, client *http.Client) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	data, err := get(ctx, client, src.OpenAPI.URL, http.Header{})
	status, refused := errors.AsType[statusError](err)
	if !refused || !where.hasCredentials {
		return data, err
	}
	mayAuthenticate := status == http.StatusUnauthorized || status == http.StatusForbidden
	if where.base != nil {
		mayAuthenticate = outbound.Origin(where.base) == outbound.Origin(where.document)
	}
	if !mayAuthenticate {
		return nil, err
	}
	header, err := credentialsFor(ctx, src, client.Transport)
	if err != nil {
		return nil, err
	}
	confined := *client
	confined.CheckRedirect = outbound.SameOrigin
	return get(ctx, &confined, src.OpenAPI.URL, header)
}

// credentialsFor leaves out the headers that need a call's context.
func credentialsFor(ctx context.Context, src spec.Source, transport http.RoundTripper) (http.Header, error) {
	headers := maps.Clone(src.Headers)
	maps.DeleteFunc(headers, func(_, value string) bool {
		t, err := template.Parse(value)
		return err == nil && t.Uses(template.Context)
	})
	credentials, err := outbound.NewCredentials(headers, src.OAuth2, transport)
	if err != nil {
		return nil, err
	}
	values, err := template.NewValues(ctx, nil)
	if err != nil {
		return nil, err
	}
	header := http.Header{}
	return header, credentials.Apply(ctx, values, header)
}

func get(ctx context.Context, client *http.Client, address string, header http.Header) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, outbound.WithoutURL(err)
	}
	req.Header = header
	resp, err := client.Do(req)
	if err != nil {
		return nil, fmt.Errorf("the description cannot be fetched: %w", outbound.WithoutURL(err))
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode != http.StatusOK {
		return nil, statusError(resp.StatusCode)
	}
	// One byte past the limit is enough for toJSON to refuse it.
	return io.ReadAll(io.LimitReader(resp.Body, maxDocumentBytes+1))
}
