package spec

import "encoding/json"

// Webhook describes the HTTP request that runs a tool.
type Webhook struct {
	Method   string            `json:"method,omitzero"`
	URL      string            `json:"url"`
	Query    map[string]string `json:"query,omitzero"`
	Headers  map[string]string `json:"headers,omitzero"`
	Body     json.RawMessage   `json:"body,omitzero"`
	Encoding string            `json:"encoding,omitzero"`
	OAuth2   *OAuth2           `json:"oauth2,omitzero"`
	// SigningSecret is a template for a Standard Webhooks secret.
	SigningSecret string `json:"signingSecret,omitzero"`
}

// OAuth2 obtains a bearer token by the client credentials grant. ClientID and ClientSecret are templates.
type OAuth2 struct {
	TokenURL     string   `json:"tokenUrl"`
	ClientID     string   `json:"clientId"`
	ClientSecret string   `json:"clientSecret"`
	Scopes       []string `json:"scopes,omitzero"`
}
