package dialect

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/fnv"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

func appendBedrockResult(dst []byte, a Answer, pieces []piece) []byte {
	dst = appendField(dst, `{"toolUseId":`, a.ID)
	dst = appendField(dst, `,"status":`, a.Result.Status())
	dst = append(dst, `,"content":[`...)
	if len(pieces) == 0 {
		dst = append(dst, `{"text":"`+noOutput+`"}`...)
	}
	for i, p := range pieces {
		dst = separated(dst)
		if p.file != nil {
			if p.file.isImage() {
				dst = append(dst, `{"image":{`...)
			} else {
				dst = append(appendField(dst, `{"document":{"name":`, documentName(p.file, a.ID, i)), ',')
			}
			dst = appendField(dst, `"format":`, p.file.format())
			dst = append(appendBase64(dst, `,"source":{"bytes":"`, p.file.data), "}}}"...)
			continue
		}
		if node(bytes.TrimSpace(p.json)).isObject() {
			if with, err := jsontext.AppendFormat(append(dst, `{"json":`...), p.json, jsontext.PreserveRawStrings(true)); err == nil {
				dst = append(with, '}')
				continue
			}
		}
		dst = append(appendField(dst, `{"text":`, p.visibleText()), '}')
	}
	return append(dst, "]}"...)
}

// documentName is a name that Bedrock takes. It must differ from every other
// in the conversation, so it ends in a hash of the call's id and the block's place.
func documentName(file *attachment, id string, position int) string {
	words := strings.FieldsFunc(file.name, func(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune("-()[]", r) })
	hash := fnv.New64a()
	_, _ = fmt.Fprintf(hash, "%s/%d/%d", id, position, len(file.data))
	name := strings.TrimSpace(prefix(strings.Join(words, " "), 150))
	return fmt.Sprintf("%s (%s)", cmp.Or(name, "document"), strconv.FormatUint(hash.Sum64(), 36))
}

func isAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

func appendAnthropicResult(dst []byte, a Answer, pieces []piece) []byte {
	dst = appendField(dst, `{"type":"tool_result","tool_use_id":`, a.ID)
	if toolset, _, qualified := strings.Cut(a.Name, qualifier); qualified {
		dst = appendField(dst, `,"toolset_name":`, toolset)
	}
	if a.Result.Failed() {
		dst = append(dst, `,"is_error":true`...)
	}
	if len(pieces) == 0 {
		return append(dst, '}')
	}
	dst = append(dst, `,"content":[`...)
	for _, p := range pieces {
		dst = separated(dst)
		if p.file == nil {
			dst = append(appendField(dst, `{"type":"text","text":`, p.visibleText()), '}')
			continue
		}
		switch {
		case p.file.isImage():
			dst = append(dst, `{"type":"image"`...)
		case p.file.name != "":
			dst = appendField(dst, `{"type":"document","title":`, prefix(p.file.name, 200))
		default:
			dst = append(dst, `{"type":"document"`...)
		}
		dst = appendField(dst, `,"source":{"media_type":`, p.file.mediaType)
		if p.file.mediaType == plainType {
			dst = appendString(append(dst, `,"type":"text","data":`...), p.file.data)
		} else {
			dst = appendBase64(dst, `,"type":"base64","data":"`, p.file.data)
		}
		dst = append(dst, "}}"...)
	}
	return append(dst, "]}"...)
}

// openAIText marks an error in the text itself, as OpenAI has no flag for one.
func openAIText(a Answer, pieces []piece) string {
	if a.Result.Failed() {
		return "Error: " + joinText(pieces)
	}
	return joinText(pieces)
}

func appendChatResult(dst []byte, a Answer, pieces []piece) []byte {
	dst = appendField(dst, `{"role":"tool","tool_call_id":`, a.ID)
	return append(appendField(dst, `,"content":`, cmp.Or(openAIText(a, pieces), noOutput)), '}')
}

func appendResponsesResult(dst []byte, a Answer, pieces []piece) []byte {
	dst = appendField(dst, `{"type":"function_call_output","call_id":`, a.ID)
	if !hasFiles(pieces) {
		return append(appendField(dst, `,"output":`, clipForResponses(openAIText(a, pieces))), '}')
	}
	dst = append(dst, `,"output":[`...)
	for _, p := range pieces {
		dst = separated(dst)
		switch {
		case p.file == nil:
			dst = appendField(dst, `{"type":"input_text","text":`, clipForResponses(p.asText()))
		case p.file.isImage():
			dst = appendBase64(dst, `{"type":"input_image","image_url":"data:`+p.file.mediaType+";base64,", p.file.data)
		default:
			name := strings.TrimSuffix(cmp.Or(prefix(p.file.name, 200), "document"), ".pdf") + ".pdf"
			dst = appendField(dst, `{"type":"input_file","filename":`, name)
			dst = appendBase64(dst, `,"file_data":"data:`+pdfType+";base64,", p.file.data)
		}
		dst = append(dst, '}')
	}
	return append(dst, "]}"...)
}

func clipForResponses(text string) string {
	const limit, mark = 10 << 20, "\n\n[Truncated: this model API takes no longer result.]"
	if len(text) <= limit {
		return text
	}
	return prefix(text, limit-len(mark)) + mark
}

func appendGeminiResult(dst []byte, a Answer, pieces []piece) []byte {
	dst = append(dst, `{"functionResponse":{`...)
	if a.ID != "" {
		dst = append(appendField(dst, `"id":`, a.ID), ',')
	}
	dst = appendField(dst, `"name":`, a.Name)
	if a.Result.Failed() {
		dst = append(dst, `,"response":{"error":`...)
	} else {
		dst = append(dst, `,"response":{"output":`...)
	}
	if value := geminiValue(pieces); value != nil {
		dst = append(dst, value...)
	} else {
		dst = appendString(dst, joinText(pieces))
	}
	dst = append(dst, '}')
	if hasFiles(pieces) {
		dst = append(dst, `,"parts":[`...)
		for _, p := range pieces {
			if p.file != nil {
				dst = appendField(separated(dst), `{"inlineData":{"mimeType":`, p.file.mediaType)
				dst = append(appendBase64(dst, `,"data":"`, p.file.data), "}}"...)
			}
		}
		dst = append(dst, ']')
	}
	return append(dst, "}}"...)
}

// geminiValue is a result's lone JSON block, if Gemini would read it faithfully.
func geminiValue(pieces []piece) node {
	if len(pieces) != 1 || pieces[0].json == nil {
		return nil
	}
	// Protobuf parsers stop at 100 nested messages, and a JSON object costs up to three.
	const deepest = 24
	if value := compact(pieces[0].json); value != nil && fitsGemini(value, deepest) {
		return value
	}
	return nil
}

// fitsGemini is false for a $ref key, which Gemini takes for a pointer to a
// media part, and for a number that its doubles would change.
func fitsGemini(value node, depth int) bool {
	switch {
	case depth == 0:
		return false
	case value.isObject():
		for name, child := range value.members {
			if string(name.unquoted()) == "$ref" || !fitsGemini(child, depth-1) {
				return false
			}
		}
	case value.isArray():
		for child := range value.children {
			if !fitsGemini(child, depth-1) {
				return false
			}
		}
	case !value.isString() && (len(value) > 15 || bytes.ContainsAny(value, "eE")) && !value.isTrue() && !value.isFalse():
		number, err := strconv.ParseFloat(string(value), 64)
		return !errors.Is(err, strconv.ErrRange) && strconv.FormatFloat(number, 'f', -1, 64) == string(value)
	}
	return true
}
