package fileset

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fvbommel/sortorder"
)

var numbers = regexp.MustCompile(`\d+`)

// Sort puts files in the order in which they load, so that the newest wins a merge. That is the byte order of their paths,
// as ids such as 01HV9 need, but paths that differ only in their numbers trade places, so that 9 comes before 10.
func Sort[File any](files []File, path func(File) string) {
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(path(a), path(b)) })
	byNumber := func(a, b File) int { return sortorder.NaturalCompare(path(a), path(b)) }
	if slices.IsSortedFunc(files, byNumber) {
		return
	}
	forms := make([]string, len(files))
	byForm := map[string][]File{}
	for i, file := range files {
		forms[i] = numbers.ReplaceAllString(path(file), "0")
		byForm[forms[i]] = append(byForm[forms[i]], file)
	}
	for _, alike := range byForm {
		slices.SortFunc(alike, byNumber)
	}
	for i, form := range forms {
		files[i], byForm[form] = byForm[form][0], byForm[form][1:]
	}
}
