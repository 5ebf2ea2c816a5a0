package proof

import "testing"

func TestAnOldTestFileMayAskLessWhenItLosesALineOrRedefinesATest(t *testing.T) {
	const old = "# totals\ndef test_total():\n    assert total() == 5\n"
	for after, want := range map[string]bool{
		old + "def test_tax():\n    pass\n":                false,
		"def test_total():\r\n\tassert total()==5\r\n\r\n": false,
		"def test_total():\n    total()\n":                 true,
		old + "def test_total():\n    pass\n":              true,
	} {
		if got := losesLine([]byte(old), []byte(after)) || redefinesTest([]byte(after)); got != want {
			t.Errorf("%q: got %v", after, got)
		}
	}
}
