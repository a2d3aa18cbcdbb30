package relay

import (
	"bytes"
	"errors"
	"io"
	"testing"
	"testing/iotest"
)

var (
	data      = bytes.Repeat([]byte("0123456"), BufferBytes)
	errBroken = errors.New("broken")
)

func TestAReadErrorFollowsTheBytesBeforeIt(t *testing.T) {
	r := NewReader(io.MultiReader(bytes.NewReader(data), iotest.ErrReader(errBroken)))
	defer r.Stop()
	if got, err := io.ReadAll(r); !bytes.Equal(got, data) || !errors.Is(err, errBroken) {
		t.Fatal(len(got), err)
	}
}

type broken struct{}

func (broken) Write([]byte) (int, error) { return 0, errBroken }

func TestCloseTellsHowWritingEnded(t *testing.T) {
	for _, size := range []int{1, len(data)} {
		var got bytes.Buffer
		for target, want := range map[io.Writer]error{&got: nil, broken{}: errBroken} {
			w := NewWriter(target)
			_, _ = w.Write(data[:size])
			if err := w.Close(); !errors.Is(err, want) {
				t.Errorf("%d bytes to a %T: %v", size, target, err)
			}
		}
		if !bytes.Equal(got.Bytes(), data[:size]) {
			t.Errorf("%d of %d bytes arrived", got.Len(), size)
		}
	}
}
