package fileset

import (
	"cmp"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/db/fault"
)

// PathOption names the file that a result is written to.
const PathOption = "path"

const (
	newlineOption     = "newline"
	nullOption        = "null_string"
	crlf              = "CRLF"
	formatOption      = "format"
	compressionOption = "compression"
	headerOption      = "header"
	gzipEnding        = ".gz"
)

var (
	formats = []string{"csv", "tsv", "jsonl", "parquet", "xlsx"}

	placeholder = regexp.MustCompile(`\{[^{}]*\}`)
	// layouts has the spelling of the time for each placeholder in a path.
	layouts = map[string]string{
		"{date}": time.DateOnly, "{time}": "150405", "{year}": "2006", "{month}": "01", "{day}": "02", "{hour}": "15", "{minute}": "04",
	}
)

// Destination declares a store that takes a result as one file. The options in first lead its form.
func Destination(url connectors.URLForm, first ...option.Field) *connectors.DestinationSpec {
	return &connectors.DestinationSpec{
		URL: url, Check: checkDestination,
		Aliases: map[string]string{PrefixOption: PathOption, "header_line": headerOption, "null": nullOption},
		Fixed: map[string][]string{
			"delimiter": {"default", ","}, "quote_policy": {"MINIMAL"}, "quote": {`"`}, "escape": {`"`},
			"null_value": {"empty"}, "part_size": nil,
		},
		Options: slices.Concat(first, option.Set{{
			Name: PathOption, Label: "Path", Required: true, Example: "reports/sales-{date}.csv",
			Help: "The file to write, in place of any of that name. {date}, {time}, {year}, {month}, {day}, {hour} and {minute} stand for the time of the run.",
		}, {
			Name: formatOption, Label: "Format", Kind: option.Choice, Default: "auto", Advanced: true, Choices: option.Items(append([]string{"auto"}, formats...)...),
			Help: "auto goes by the ending of the path, and is csv for any other ending.",
		}, {
			Name: compressionOption, Label: "Compression", Kind: option.Choice, Default: "auto", Advanced: true,
			Choices: []option.Item{{Value: "auto"}, {Value: "none"}, {Value: "gz", Aliases: []string{"gzip"}}},
			Help:    "auto is gz for a path that ends in .gz.",
		}, {
			Name: headerOption, Label: "Header Line", Kind: option.Bool, Default: "true", Advanced: true, Help: "Start CSV and TSV with the names of the columns.",
		}, {
			Name: newlineOption, Label: "Line Ending", Kind: option.Choice, Default: "LF", Advanced: true, Help: "What ends each row of CSV and TSV.",
			Choices: []option.Item{{Value: "LF", Aliases: []string{`\n`}}, {Value: crlf, Aliases: []string{`\r\n`}}},
		}, {
			Name: nullOption, Label: "Null Text", Advanced: true, Help: "What stands for a null in CSV and TSV. By default nothing does.",
			Pattern: regexp.MustCompile(`^[^",\t\r\n]*$`), Rule: "it cannot hold a quote, a comma, a tab or a line break",
		}, connectors.OnlyWithRows}),
	}
}

func checkDestination(values option.Values) error {
	if strings.HasSuffix(values[PathOption], "/") {
		return fault.Field(PathOption, "must end in the name of a file, such as sales-{date}.csv")
	}
	for _, found := range placeholder.FindAllString(values[PathOption], -1) {
		if layouts[found] == "" {
			return fault.Field(PathOption, "has %s, which is none of {date}, {time}, {year}, {month}, {day}, {hour} and {minute}", found)
		}
	}
	return nil
}

// Export returns the path that a delivery goes to, and the file to put there.
// Every attempt has the same path, so writing the file twice does no harm.
func Export(values option.Values, delivery connectors.Delivery) (name string, content *io.SectionReader, err error) {
	name = placeholder.ReplaceAllStringFunc(values[PathOption], func(found string) string { return delivery.Time.Format(layouts[found]) })
	plain, zipped := strings.CutSuffix(strings.ToLower(name), gzipEnding)
	format := connectors.FileFormat{
		Name: values[formatOption], NoHeader: !values.Bool(headerOption), CRLF: values[newlineOption] == crlf, Null: values[nullOption],
		Gzip: values[compressionOption] == "gz" || (values[compressionOption] == "auto" && zipped),
	}
	if format.Name == "auto" {
		format.Name = cmp.Or(endings[path.Ext(plain)], "csv")
	}
	content, err = delivery.File(format)
	return name, content, err
}

var endings = map[string]string{".tsv": "tsv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl", ".parquet": "parquet", ".xlsx": "xlsx"}

// A file is written under a hidden name, and renamed once it is whole.
const (
	partialPrefix = ".sluice-"
	partialSuffix = ".part"
)

// PartialName returns that hidden name.
func PartialName(delivery connectors.Delivery) string {
	return partialPrefix + delivery.ID + partialSuffix
}

// IsAbandoned reports whether a file was left by a delivery that was killed over a day ago.
func IsAbandoned(file fs.FileInfo, now time.Time) bool {
	return strings.HasPrefix(file.Name(), partialPrefix) && strings.HasSuffix(file.Name(), partialSuffix) && now.Sub(file.ModTime()) > 24*time.Hour
}
