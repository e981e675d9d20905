package spec

// Argument is one entry of a command: a template, a nested list that is kept or
// dropped whole, or a list that a condition switches on.
type Argument struct {
	Text string
	If   string
	Args []Argument
}

// Sandbox narrows what a command may touch.
type Sandbox struct {
	Read    []string `json:"read,omitzero"`
	Write   []string `json:"write,omitzero"`
	Network bool     `json:"network,omitzero"`
}
