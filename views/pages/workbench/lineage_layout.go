package workbench

import (
	"cmp"
	"fmt"
	"slices"

	"sluice/views/kit"
)

// LineageNode is one box of the drawing. Its Depth is negative to the left of the table.
type LineageNode struct {
	Name, Kind, Href string
	Health           string
	Tone             kit.Tone
	Depth            int
}

// LineageEdge has the indexes of two nodes.
type LineageEdge struct{ From, To int }

// Sizes in the drawing, in pixels.
const (
	boxWidth, boxHeight = 196, 54
	columnGap, rowGap   = 48, 14
	drawingMargin       = 4
	longestLabel        = 24
)

// slot is a place in a column: a box, or a gap through which an edge passes the column.
type slot struct {
	node   *LineageNode
	from   []*slot
	column int
	x, y   int
}

func (s *slot) height() int {
	if s.node == nil {
		return 0
	}
	return boxHeight
}

func (s *slot) middle() int { return s.y + s.height()/2 }

// pull is the height at which a slot would be level with what feeds it.
func (s *slot) pull() int {
	sum := 0
	for _, feeder := range s.from {
		sum += feeder.middle()
	}
	return sum / max(len(s.from), 1)
}

// drawing has the boxes in the order of their nodes, and each edge as an SVG path.
type drawing struct {
	width, height int
	boxes         []*slot
	paths         []string
}

// draw puts each depth in a column, and routes edges between the boxes, never behind one.
func draw(nodes []LineageNode, edges []LineageEdge) drawing {
	var d drawing
	leftmost, rightmost := 0, 0
	for _, node := range nodes {
		leftmost, rightmost = min(leftmost, node.Depth), max(rightmost, node.Depth)
	}
	columns := make([][]*slot, rightmost-leftmost+1)
	add := func(s *slot) *slot {
		columns[s.column] = append(columns[s.column], s)
		return s
	}
	for i := range nodes {
		d.boxes = append(d.boxes, add(&slot{node: &nodes[i], column: nodes[i].Depth - leftmost}))
	}
	var routes [][]*slot
	for _, edge := range edges {
		route, to := []*slot{d.boxes[edge.From]}, d.boxes[edge.To]
		// Only a cycle gives an edge that points back, and its rebuild reports that.
		if to.column <= route[0].column {
			continue
		}
		for column := route[0].column + 1; column < to.column; column++ {
			route = append(route, add(&slot{column: column, from: []*slot{route[len(route)-1]}}))
		}
		to.from = append(to.from, route[len(route)-1])
		routes = append(routes, append(route, to))
	}
	d.arrange(columns)
	for _, route := range routes {
		d.paths = append(d.paths, pathAlong(route))
	}
	return d
}

func columnHeight(column []*slot) int {
	height := -rowGap
	for _, s := range column {
		height += s.height() + rowGap
	}
	return height
}

func (d *drawing) arrange(columns [][]*slot) {
	d.width = len(columns)*(boxWidth+columnGap) - columnGap + 2*drawingMargin
	for _, column := range columns {
		d.height = max(d.height, columnHeight(column)+2*drawingMargin)
	}
	for i, column := range columns {
		slices.SortStableFunc(column, func(a, b *slot) int { return cmp.Compare(a.pull(), b.pull()) })
		y := (d.height - columnHeight(column)) / 2
		for _, s := range column {
			s.x, s.y = drawingMargin+i*(boxWidth+columnGap), y
			y += s.height() + rowGap
		}
	}
}

func pathAlong(route []*slot) string {
	path := fmt.Sprintf("M%d %d", route[0].x+boxWidth, route[0].middle())
	for i, next := range route[1:] {
		bend := next.x - columnGap/2
		path += fmt.Sprintf(" C%d %d %[1]d %[3]d %d %[3]d", bend, route[i].middle(), next.middle(), next.x)
		if next.node == nil {
			path += fmt.Sprintf(" h%d", boxWidth)
		}
	}
	return path
}

// label shortens a name in its middle, since names often differ only at their ends.
func label(name string) string {
	letters := []rune(name)
	if len(letters) <= longestLabel {
		return name
	}
	return string(letters[:longestLabel/2-1]) + "…" + string(letters[len(letters)-longestLabel/2:])
}
