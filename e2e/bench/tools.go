package main

import (
	"fmt"
	"strings"
)

const (
	cataloguePrefix = "erp_"
	orderParameters = `{"sku":{"type":"string","description":"The article."},"count":{"type":"integer","description":"How many."}}`
	basketSchema    = `{"type":"object","required":["items"],"properties":{"items":{"type":"array","items":{"$ref":"#/$defs/item"}}},` +
		`"$defs":{"item":{"type":"object","required":["sku","count"],"additionalProperties":false,"properties":{` +
		`"sku":{"type":"string","pattern":"^[A-Z]-[0-9]+$"},"count":{"type":"integer","minimum":1},` +
		`"options":{"anyOf":[{"type":"null"},{"type":"object","properties":{"colour":{"enum":["red","blue"]},` +
		`"tags":{"type":"array","items":{"type":"string"}}}}]}}}}}`
)

// catalogueEntry names and describes one of many tools, in the same words for the gateway and for Toolbox.
func catalogueEntry(i int) (name, description string) {
	verbs := []string{"create", "find", "update", "archive", "export", "approve", "merge"}
	nouns := []string{"invoice", "order", "customer", "parcel", "refund", "supplier", "contract", "ticket", "payment", "report"}
	verb, noun := verbs[i%len(verbs)], nouns[i%len(nouns)]
	return fmt.Sprintf("%s%s_%s_%d", cataloguePrefix, verb, noun, i),
		fmt.Sprintf("Use this to %s one %s in the books of branch %d.", verb, noun, i)
}

// orderTool is the spec of a tool that posts an order to the upstream. Each of keys and webhookKeys ends in a comma.
func (l *lab) orderTool(name, description, path, keys, webhookKeys string) string {
	return fmt.Sprintf(`{"name":%q,"description":%q,%s"parameters":%s,"webhook":{%s"url":"http://%s%s"}}`,
		name, description, keys, orderParameters, webhookKeys, l.upstream.address, path)
}

// toolsFile holds the tools that loads call, and a catalogue of this size.
func (l *lab) toolsFile(size int) string {
	const text = `"parameters":{"text":{"type":"string"}}`
	tools := []string{
		l.orderTool("order", "Place an order.", "/order", "", ""),
		l.orderTool("lookup", "Look up an order.", "/order", `"readOnly":true,`, ""),
		l.orderTool("refuse", "Order what is sold out.", "/refuse", "", ""),
		`{"name":"order_many","description":"Order a basket.","inputSchema":` + basketSchema + `,"webhook":{"url":"http://` + l.upstream.address + `/order"}}`,
		`{"name":"mirror","description":"Send a text there and back.",` + text + `,"webhook":{"url":"` + l.mirror.URL + `"}}`,
		`{"name":"say","description":"Print a text.",` + text + `,"command":["/bin/echo","{{text}}"]}`,
	}
	for i := range size {
		name, description := catalogueEntry(i)
		tools = append(tools, l.orderTool(name, description, "/order", "", ""))
	}
	return "tools:\n  - " + strings.Join(tools, "\n  - ") + "\n"
}
