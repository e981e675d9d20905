package spec

import "encoding/json"

// Webhook describes the HTTP request that runs a tool.
type Webhook struct {
	Method   string            `json:"method,omitzero"`
	URL      string            `json:"url"`
	Query    map[string]string `json:"query,omitzero"`
	Headers  map[string]string `json:"headers,omitzero"`
	Cookies  map[string]string `json:"cookies,omitzero"`
	Body     json.RawMessage   `json:"body,omitzero"`
	Encoding string            `json:"encoding,omitzero"`
	// Styles are keyed by place and name: "path.id", "query.tags", "headers.X-Tags", "cookies.ids", "body.items".
	Styles map[string]Style `json:"styles,omitzero"`
	OAuth2 *OAuth2          `json:"oauth2,omitzero"`
	// SigningSecret is a template for a Standard Webhooks secret.
	SigningSecret string `json:"signingSecret,omitzero"`
}

// The encodings of a webhook's body.
const (
	EncodingJSON = "json"
	EncodingForm = "form"
	EncodingText = "text"
	EncodingNone = "none"
)

// Style says how an array or object is written in a URL, header or form, in OpenAPI's terms.
type Style struct {
	Style   string `json:"style"`
	Explode bool   `json:"explode,omitzero"`
}

// OpenAPI's styles, Swagger's tab-separated one, and StyleJSON for a value sent as its JSON text.
const (
	StyleSimple         = "simple"
	StyleLabel          = "label"
	StyleMatrix         = "matrix"
	StyleForm           = "form"
	StyleSpaceDelimited = "spaceDelimited"
	StylePipeDelimited  = "pipeDelimited"
	StyleTabDelimited   = "tabDelimited"
	StyleDeepObject     = "deepObject"
	StyleJSON           = "json"
)

// OAuth2 obtains a bearer token by the client credentials grant. ClientID and ClientSecret are templates.
type OAuth2 struct {
	TokenURL     string   `json:"tokenUrl"`
	ClientID     string   `json:"clientId"`
	ClientSecret string   `json:"clientSecret"`
	Scopes       []string `json:"scopes,omitzero"`
}
