package shopify

import (
	"fmt"
	"slices"
	"strings"
)

// selection is the part of a query that asks for a field and what is inside
// it. Columns whose paths start alike share a branch, and so its cost.
type selection struct {
	step string
	paging
	// reversed asks for a connection's nodes from its end.
	reversed bool
	children []*selection
}

const pageInfo = "pageInfo { hasNextPage endCursor }"

// selectColumns returns the selection of the columns that the app's scopes allow.
func selectColumns(cs columns, granted scopes) *selection {
	root := &selection{}
	root.add(cs, granted)
	return root
}

func (s *selection) add(cs columns, granted scopes) {
	for _, c := range cs {
		if granted.allow(c.scopes...) {
			end := s.reach(c.path...)
			end.paging = c.paging
			end.add(c.members, granted)
			s.reach(c.otherwise...)
		}
	}
}

// reach returns the end of a path, adding the steps that are missing.
func (s *selection) reach(path ...string) *selection {
	for _, step := range path {
		i := slices.IndexFunc(s.children, func(child *selection) bool { return child.step == step })
		if i < 0 {
			i = len(s.children)
			s.children = append(s.children, &selection{step: step})
		}
		s = s.children[i]
	}
	return s
}

// drop stops asking for the field at the end of a reply's path, and for any
// object that it leaves empty. It reports whether the field was selected.
func (s *selection) drop(path []string) bool {
	for i, child := range s.children {
		rest := path
		if !isFragment(child.step) {
			if fieldName(child.step) != path[0] {
				continue
			}
			rest = path[1:]
		}
		if len(rest) > 0 && !child.drop(rest) {
			continue
		}
		if len(rest) == 0 || len(child.children) == 0 {
			s.children = slices.Delete(s.children, i, i+1)
		}
		return true
	}
	return false
}

// fields writes the selection's children, with pages scaled by size.
func (s *selection) fields(size scale) string {
	var parts []string
	for _, child := range s.children {
		switch {
		case child.reversed:
			parts = append(parts, fmt.Sprintf("%s(first: %d, reverse: true) %s", child.step, size.of(child.pageSize), child.page(size)))
		case child.pageSize > 0:
			parts = append(parts, fmt.Sprintf("%s(first: %d) %s", child.step, size.of(child.pageSize), child.page(size)))
		case child.isConnection():
			// It is left to a later pass.
		case isFragment(child.step):
			parts = append(parts, "... "+child.step+" "+child.fields(size))
		case len(child.children) > 0:
			parts = append(parts, child.step+" "+child.fields(size))
		default:
			parts = append(parts, child.step)
		}
	}
	return "{ " + strings.Join(parts, " ") + " }"
}

// page writes the selection as the nodes of a connection.
func (s *selection) page(size scale) string {
	return "{ nodes " + s.fields(size) + " " + pageInfo + " }"
}

// scale is how many times pages have been halved for a store that refused them.
type scale int

const (
	largestPage = 250
	// cheapestPage costs the fewest points a record. By the estimated formula the
	// price of a page rises in steps, and the last step is just above this size.
	cheapestPage = 244
	// smallest brings the largest page down to one node.
	smallest scale = 7
)

func (s scale) of(pageSize int) int { return max(1, pageSize>>s) }
