package character

import "testing"

func TestStartIsWhereRangeFindsACharacter(t *testing.T) {
	for _, text := range []string{"", "aé€😀z", "😀", "a\x80\x80é\x80", "\xe2\x82a\xf0\x9f"} {
		for offset := -2; offset < len(text)+2; offset++ {
			want := 0
			for start := range text + "." {
				if start <= offset {
					want = start
				}
			}
			if got, fromBytes := Start(text, offset), Start([]byte(text), offset); got != want || fromBytes != want {
				t.Errorf("%q at %d: got %d and %d, want %d", text, offset, got, fromBytes, want)
			}
		}
	}
}
