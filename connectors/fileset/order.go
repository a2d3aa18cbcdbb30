package fileset

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fvbommel/sortorder"
)

var numbers = regexp.MustCompile(`\d+`)

// Sort puts files in the order in which they load, so that the newest wins a merge. That is the byte order of their paths,
// as ids such as 01HV9 need, unless the paths differ only in their numbers. Then 9 comes before 10.
func Sort[File any](files []File, path func(File) string) {
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(path(a), path(b)) })
	byNumber := func(a, b File) int { return sortorder.NaturalCompare(path(a), path(b)) }
	if slices.IsSortedFunc(files, byNumber) {
		return
	}
	form := func(file File) string { return numbers.ReplaceAllString(path(file), "0") }
	first := form(files[0])
	if !slices.ContainsFunc(files, func(file File) bool { return form(file) != first }) {
		slices.SortFunc(files, byNumber)
	}
}
