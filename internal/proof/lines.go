package proof

import (
	"bufio"
	"bytes"
	"errors"
	"hash/maphash"
	"io"
)

// maxSkipped bounds the memory of losesLine. A line that has moved up past more new lines than this counts as lost.
const maxSkipped = 200_000

// losesLine reports whether some line occurs less often in after than in before. White space is ignored.
func losesLine(before, after io.Reader) (bool, error) {
	seed := maphash.MakeSeed()
	old, now := lineHashes{Reader: bufio.NewReader(before), seed: seed}, lineHashes{Reader: bufio.NewReader(after), seed: seed}
	skipped := map[uint64]int{}
	for old.next() {
		if count := skipped[old.hash]; count > 0 {
			if skipped[old.hash]--; count == 1 {
				delete(skipped, old.hash)
			}
			continue
		}
		for {
			if !now.next() {
				return true, now.failure()
			}
			if now.hash == old.hash {
				break
			}
			if len(skipped) < maxSkipped {
				skipped[now.hash]++
			}
		}
	}
	return false, old.failure()
}

// lineHashes reads lines of any length, and gives a hash of each that is not blank.
type lineHashes struct {
	*bufio.Reader
	seed maphash.Seed
	hash uint64
	err  error
}

func (l *lineHashes) next() bool {
	var sum maphash.Hash
	sum.SetSeed(l.seed)
	for blank := true; l.err == nil; {
		part, err := l.ReadSlice('\n')
		for word := range bytes.FieldsSeq(part) {
			_, _ = sum.Write(word) // it never fails
			blank = false
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if l.err = err; !blank {
			l.hash = sum.Sum64()
			return true
		}
	}
	return false
}

func (l *lineHashes) failure() error {
	if errors.Is(l.err, io.EOF) {
		return nil
	}
	return l.err
}
