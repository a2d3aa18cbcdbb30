package syntax

// Select returns the query for one column of the rows that would be deleted, or with "" for all columns.
func (d *Delete) Select(column string) *Query {
	span := d.Name.Span
	item := Item{Span: span}
	if column != "" {
		item.Value = &Name{Span: span, Parts: []string{column}}
	}
	from := &Table{Span: span, Name: d.Name, Alias: Alias{Span: span}}
	return &Query{Span: span, Body: &Select{Span: span, Items: []Item{item}, From: from, Filter: d.Filter}}
}
