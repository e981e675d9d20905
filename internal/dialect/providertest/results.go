package providertest

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Result is what a model learns from the answer to one call.
type Result struct {
	ID string
	// Text is the text and JSON, with a line break between blocks.
	Text   string
	Failed bool
	// Files are the media types, or for Bedrock the formats, of the images and documents.
	Files []string
}

// Conversation judges the results in one conversation, turn by turn.
type Conversation struct {
	Format        string
	documentNames []string
}

// CheckResults judges the messages that follow a turn whose calls had the given ids. It returns the results in that order.
func (c *Conversation) CheckResults(ids []string, messages []byte) ([]Result, error) {
	var results []Result
	var err error
	switch c.Format {
	case "bedrock":
		results, err = c.bedrockResults(messages)
	case "anthropic":
		results, err = anthropicResults(messages)
	case "openai", "openai-responses":
		results, err = openAIResults(c.Format == "openai", messages)
	default:
		results, err = geminiResults(messages)
	}
	if err != nil {
		return nil, err
	}
	if len(results) != len(ids) {
		return nil, fmt.Errorf("%d results for %d calls", len(results), len(ids))
	}
	ordered := make([]Result, len(ids))
	for i, id := range ids {
		at := slices.IndexFunc(results, func(r Result) bool { return r.ID == id })
		if at < 0 || c.Format != "gemini" && slices.Index(ids, id) != i {
			return nil, fmt.Errorf("no result of its own for the call %q", id)
		}
		ordered[i] = results[at]
		results = slices.Delete(results, at, at+1)
	}
	return ordered, nil
}

func (r *Result) addText(text string) {
	if r.Text != "" {
		r.Text += "\n"
	}
	r.Text += text
}

func (r *Result) addVisibleText(text string) error {
	r.addText(text)
	return require(strings.TrimSpace(text) != "", "a blank text block")
}

// addFile takes the allowed types as one string with spaces between them.
func (r *Result) addFile(kind string, data []byte, limit int, allowed string) error {
	r.Files = append(r.Files, kind)
	sniffable := regexp.MustCompile(`(png|jpeg|gif|webp|pdf)$`).MatchString(kind)
	return errors.Join(
		require(slices.Contains(strings.Fields(allowed), kind), "unsupported file type "+kind),
		require(len(data) > 0 && len(data) <= limit, "an empty or oversized file"),
		require(!sniffable || strings.HasSuffix(http.DetectContentType(data), kind), "the file's content is not "+kind))
}

// userContent returns the blocks or parts of the only message.
func userContent(messages []byte, key string) (jsontext.Value, error) {
	var list []map[string]jsontext.Value
	if err := decode(messages, &list); err != nil {
		return nil, err
	}
	if len(list) != 1 || len(list[0]) != 2 || string(list[0]["role"]) != `"user"` {
		return nil, errors.New("the results must be in one user message")
	}
	return list[0][key], nil
}

type bedrockFile struct {
	Name   *string `json:"name"`
	Format string  `json:"format"`
	Source struct {
		Bytes []byte `json:"bytes"`
	} `json:"source"`
}

type bedrockBlock struct {
	Text     string         `json:"text"`
	JSON     jsontext.Value `json:"json"`
	Image    *bedrockFile   `json:"image"`
	Document *bedrockFile   `json:"document"`
}

func (c *Conversation) bedrockResults(messages []byte) (results []Result, err error) {
	content, err := userContent(messages, "content")
	if err != nil {
		return nil, err
	}
	images, documents := 0, 0
	err = decodeEach(content, func(entry struct {
		ToolResult struct {
			ID      string         `json:"toolUseId"`
			Status  string         `json:"status"`
			Content []bedrockBlock `json:"content"`
		} `json:"toolResult"`
	}) error {
		wire := entry.ToolResult
		r := Result{ID: wire.ID, Failed: wire.Status == "error"}
		problems := []error{require(len(wire.Content) > 0, "empty content"), require(r.Failed || wire.Status == "success", "unknown status")}
		for _, block := range wire.Content {
			switch {
			case block.Image != nil:
				images++
				problems = append(problems, require(block.Image.Name == nil, "an image has no name"),
					r.addFile(block.Image.Format, block.Image.Source.Bytes, 3_750_000, "png jpeg gif webp"))
			case block.Document != nil:
				documents++
				problems = append(problems, c.checkDocumentName(block.Document.Name),
					r.addFile(block.Document.Format, block.Document.Source.Bytes, 4_500_000, "pdf csv doc docx xls xlsx html txt md"))
			case block.JSON != nil:
				r.addText(string(block.JSON))
				problems = append(problems, require(block.JSON.Kind() == '{', "json must be an object"))
			default:
				problems = append(problems, r.addVisibleText(block.Text))
			}
		}
		results = append(results, r)
		return errors.Join(append(problems, require(!r.Failed || r.Files == nil, "an error with media"))...)
	})
	return results, errors.Join(err, require(images <= 20 && documents <= 5, "too many files in one message"))
}

func (c *Conversation) checkDocumentName(name *string) error {
	if name == nil || len(*name) > 200 || !regexp.MustCompile(`^[A-Za-z0-9()\[\]-]+( [A-Za-z0-9()\[\]-]+)*$`).MatchString(*name) {
		return errors.New("invalid document name")
	}
	repeated := slices.Contains(c.documentNames, *name)
	c.documentNames = append(c.documentNames, *name)
	return require(!repeated, "repeated document name "+*name)
}

func anthropicResults(messages []byte) (results []Result, err error) {
	content, err := userContent(messages, "content")
	if err != nil {
		return nil, err
	}
	err = decodeEach(content, func(wire struct {
		Type    string         `json:"type"`
		ID      string         `json:"tool_use_id"`
		Toolset string         `json:"toolset_name"`
		IsError bool           `json:"is_error"`
		Content jsontext.Value `json:"content"`
	}) (err error) {
		r := Result{ID: wire.ID, Failed: wire.IsError}
		switch wire.Content.Kind() {
		case 0:
		case '"':
			err = decode(wire.Content, &r.Text)
		default:
			err = decodeEach(wire.Content, r.addAnthropicBlock)
		}
		results = append(results, r)
		return errors.Join(err, require(wire.Type == "tool_result", "not a tool_result"),
			require(!r.Failed || r.Text != "" && r.Files == nil, "an error must hold text and nothing else"))
	})
	return results, err
}

func (r *Result) addAnthropicBlock(block struct {
	Type   string `json:"type"`
	Text   string `json:"text"`
	Title  string `json:"title"`
	Source struct {
		Type      string `json:"type"`
		MediaType string `json:"media_type"`
		Data      string `json:"data"`
	} `json:"source"`
},
) error {
	source := block.Source
	data, _ := base64.StdEncoding.DecodeString(source.Data)
	switch block.Type + " " + source.Type {
	case "text ":
		return r.addVisibleText(block.Text)
	case "image base64":
		return r.addFile(source.MediaType, data, 3_932_160, "image/png image/jpeg image/gif image/webp")
	case "document base64":
		return r.addFile(source.MediaType, data, 24<<20, "application/pdf")
	case "document text":
		return r.addFile(source.MediaType, []byte(source.Data), 24<<20, "text/plain")
	}
	return fmt.Errorf("unknown block %s", block.Type)
}

func openAIResults(chat bool, messages []byte) (results []Result, err error) {
	add := func(r Result, ok bool) error {
		r.Failed = strings.HasPrefix(r.Text, "Error: ")
		results = append(results, r)
		return require(ok, "a malformed result")
	}
	if chat {
		err = decodeEach(messages, func(m struct {
			Role    string `json:"role"`
			ID      string `json:"tool_call_id"`
			Content string `json:"content"`
		}) error {
			return add(Result{ID: m.ID, Text: m.Content}, m.Role == "tool" && m.Content != "" && len(m.ID) <= 40)
		})
		return results, err
	}
	err = decodeEach(messages, func(item struct {
		Type   string         `json:"type"`
		ID     string         `json:"call_id"`
		Output jsontext.Value `json:"output"`
	}) (err error) {
		r := Result{ID: item.ID}
		if item.Output.Kind() == '"' {
			err = decode(item.Output, &r.Text)
		} else {
			err = decodeEach(item.Output, r.addResponsesPart)
		}
		return errors.Join(err, add(r, item.Type == "function_call_output" && len(r.Text) <= 10_485_760))
	})
	return results, err
}

func (r *Result) addResponsesPart(part struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	ImageURL string `json:"image_url"`
	Filename string `json:"filename"`
	FileData string `json:"file_data"`
},
) error {
	mediaType, encoded, _ := strings.Cut(strings.TrimPrefix(part.ImageURL+part.FileData, "data:"), ";base64,")
	data, _ := base64.StdEncoding.DecodeString(encoded)
	switch {
	case part.Type == "input_text":
		r.addText(part.Text)
		return nil
	case part.Type == "input_image":
		return r.addFile(mediaType, data, 15<<20, "image/png image/jpeg image/gif image/webp")
	case part.Type == "input_file" && part.Filename != "":
		return r.addFile(mediaType, data, 32<<20, "application/pdf")
	}
	return fmt.Errorf("malformed part %s", part.Type)
}

func geminiResults(messages []byte) (results []Result, err error) {
	parts, err := userContent(messages, "parts")
	if err != nil {
		return nil, err
	}
	refKey := regexp.MustCompile(`[{,]\s*"\$ref"\s*:`)
	err = decodeEach(parts, func(part struct {
		Response struct {
			ID       *string `json:"id"`
			Name     string  `json:"name"`
			Response struct {
				Output jsontext.Value `json:"output"`
				Error  jsontext.Value `json:"error"`
			} `json:"response"`
			Parts []struct {
				Inline struct {
					MIMEType string `json:"mimeType"`
					Data     []byte `json:"data"`
				} `json:"inlineData"`
			} `json:"parts"`
		} `json:"functionResponse"`
	}) error {
		wire := part.Response
		value := slices.Concat(wire.Response.Output, wire.Response.Error)
		r := Result{Failed: wire.Response.Error != nil, Text: string(value)}
		problems := []error{
			require(wire.Name != "" && value.IsValid(), "a name and a response are required"),
			require(wire.ID == nil || *wire.ID != "", "an empty id"), require(!refKey.Match(value), "$ref names no media part"),
		}
		if wire.ID != nil {
			r.ID = *wire.ID
		}
		if value.Kind() == '"' {
			problems = append(problems, decode(value, &r.Text))
		}
		for _, p := range wire.Parts {
			problems = append(problems, r.addFile(p.Inline.MIMEType, p.Inline.Data, 14<<20, "image/png image/jpeg image/webp application/pdf text/plain"))
		}
		results = append(results, r)
		return errors.Join(problems...)
	})
	return results, err
}
