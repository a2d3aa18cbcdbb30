package runner

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"github.com/zeebo/xxh3"

	"sluice/connectors/format"
	"sluice/db/record"
	"sluice/jobs/load"
	"sluice/jobs/load/filter"
)

// contentKey keeps in a member's cursor a sum of the records and keys that it fetched.
// Most tables of many bring the same again, and then there is no need to load them.
const contentKey = "content"

// sumContent returns the sum of a request's input, and how many records that is.
// The sum is empty where the same input could still change the table, or be told of.
func sumContent(request load.Request) (sum string, records int64, err error) {
	mode := request.Output.Mode
	stamps := slices.ContainsFunc(request.Filters, func(s filter.Spec) bool { return s.FromValue != nil })
	if !request.Records || mode != record.Merge && !mode.Replaces() || request.SkipInvalid || stamps {
		return "", 0, nil
	}
	hash, lines := xxh3.New(), &lineCounter{}
	_, _ = fmt.Fprintln(hash, Sum(request.Shape.Fields, request.Output.FollowsDeletes()))
	if err := copyFiles(io.MultiWriter(hash, lines), request.Files); err != nil {
		return "", 0, err
	}
	if request.Deletes != nil {
		_, _ = fmt.Fprintln(hash, "deletes", request.Deletes.Fields)
		err = copyFiles(hash, request.Deletes.Listing)
	}
	return fmt.Sprintf("%x", hash.Sum128().Bytes()), lines.count, err
}

func copyFiles(to io.Writer, files []format.File) error {
	for _, file := range files {
		content, err := file.Open()
		if err != nil {
			return err
		}
		_, err = io.Copy(to, content)
		_ = content.Close() // It was only read.
		if err != nil {
			return err
		}
	}
	return nil
}

type lineCounter struct{ count int64 }

func (c *lineCounter) Write(data []byte) (int, error) {
	c.count += int64(bytes.Count(data, []byte("\n")))
	return len(data), nil
}
