package journal

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
)

// checkpoint saves readers from replaying a long log. It is only a cache:
// one that is missing or does not fit the log is passed over.
type checkpoint struct {
	State State `json:"state"`
	// Seal stands for the last bytes of the log that State covers.
	Seal string `json:"seal"`
}

func (h Home) loadCheckpoint() State {
	var saved checkpoint
	data, err := os.ReadFile(h.checkpoint())
	if err != nil || json.Unmarshal(data, &saved) != nil || saved.Seal == "" || saved.Seal != h.seal(saved.State.Offset) {
		return State{}
	}
	return saved.State
}

func (h Home) saveCheckpoint(state State) {
	data, err := json.Marshal(checkpoint{State: state, Seal: h.seal(state.Offset)})
	if next := h.checkpoint() + ".next"; err == nil && os.WriteFile(next, data, 0o600) == nil {
		_ = os.Rename(next, h.checkpoint())
	}
}

func (h Home) seal(offset int64) string {
	file, err := os.Open(h.Log())
	if err != nil {
		return ""
	}
	defer file.Close()
	hash, size := sha256.New(), min(offset, 4096)
	if _, err := io.CopyN(hash, io.NewSectionReader(file, offset-size, size), size); err != nil {
		return ""
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
