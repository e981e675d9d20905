// Package character finds where text can be cut.
package character

import "unicode/utf8"

// Start moves an offset back to the first byte of the character that it is in, or to the nearer
// end if it is outside the text. A byte that is not UTF-8 counts as a character.
func Start[Text string | []byte](text Text, offset int) int {
	offset = min(max(offset, 0), len(text))
	for start := offset - 1; start >= 0 && start > offset-utf8.UTFMax; start-- {
		if _, size := utf8.DecodeRuneInString(string(text[start:min(start+utf8.UTFMax, len(text))])); start+size > offset {
			return start
		}
	}
	return offset
}
