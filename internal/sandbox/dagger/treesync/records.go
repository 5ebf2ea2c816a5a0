package treesync

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
)

// records are a replica's files, by path. Every job's container reads them from
// its volume, and gob's own form, which takes a sum byte by byte, is too slow for that.
type records map[string]record

// recordSize is what follows a path and its NUL: the type, the sum and the stamp's four numbers.
const recordSize = 1 + sha256.Size + 4*8

func (all records) GobEncode() ([]byte, error) {
	var data []byte
	for name, r := range all {
		data = append(append(append(data, name...), 0, byte(r.Entry.Type)), r.Entry.Sum[:]...)
		for _, n := range []uint64{uint64(r.Stamp.Size), uint64(r.Stamp.Modified), uint64(r.Stamp.Changed), r.Stamp.Inode} {
			data = binary.BigEndian.AppendUint64(data, n)
		}
	}
	return data, nil
}

func (all *records) GobDecode(data []byte) error {
	found := make(records, len(data)/(2*recordSize))
	for len(data) > 0 {
		name, rest, _ := bytes.Cut(data, []byte{0})
		if len(rest) < recordSize {
			return errors.New("the last record is cut short")
		}
		number := func(i int) uint64 { return binary.BigEndian.Uint64(rest[1+sha256.Size+8*i:]) }
		found[string(name)] = record{
			entry{fileType(rest[0]), [sha256.Size]byte(rest[1:])},
			stamp{int64(number(0)), int64(number(1)), int64(number(2)), number(3)},
		}
		data = rest[recordSize:]
	}
	*all = found
	return nil
}
