package shopify

import (
	"context"
	"errors"
	"slices"
	"strings"
)

// A page costs as much as if each of its records had the longest nested list
// among them. So pages of orders come with short lists, and the few orders that
// have longer ones are asked for again together, in a second pass. Any list that
// is still cut after that is read on its own.

// queue gathers a page of the records in which one list is cut.
type queue struct {
	nestedList
	records []node
}

func newQueues(selected *selection) []*queue {
	var queues []*queue
	for _, l := range selected.nestedLists() {
		if l.secondPage > 0 {
			queues = append(queues, &queue{nestedList: l})
		}
	}
	return queues
}

// enqueue puts a record in the first of some queues whose list it needs, or writes it if there is none.
func (r *reader) enqueue(ctx context.Context, listed node, queues []*queue) error {
	for i, q := range queues {
		if !slices.ContainsFunc(q.owners(listed), q.isCut) {
			continue
		}
		q.records = append(q.records, listed)
		if len(q.records) == cheapestPage || len(q.records) == r.run.Sample {
			return r.emptyQueue(ctx, q, queues[i+1:])
		}
		return nil
	}
	return r.write(ctx, listed)
}

func (r *reader) emptyQueues(ctx context.Context) error {
	for i, q := range r.queues {
		if err := r.emptyQueue(ctx, q, r.queues[i+1:]); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) emptyQueue(ctx context.Context, q *queue, later []*queue) error {
	records := q.records
	q.records = nil
	if err := r.secondPass(ctx, q.nestedList, records); err != nil {
		return err
	}
	for _, listed := range records {
		if err := r.enqueue(ctx, listed, later); err != nil {
			return err
		}
	}
	return nil
}

// errIDsIgnored says that a search by ids would list the whole store.
var errIDsIgnored = errors.New("the search by ids was ignored")

// secondPass only saves points: complete makes up for whatever it misses.
func (r *reader) secondPass(ctx context.Context, l nestedList, records []node) error {
	stillSelected := slices.ContainsFunc(r.selected.nestedLists(), func(other nestedList) bool { return other.selection == l.selection })
	if len(records) == 0 || r.idSearchFails || !stillSelected {
		return nil
	}
	err := r.lengthen(ctx, l, records)
	if errors.Is(err, errIDsIgnored) || errors.Is(err, errRefused) {
		r.idSearchFails = true
		r.api.warn("Shopify does not find %s by their ids, so long lists are read one by one, which is slower", r.noun)
		return nil
	}
	return err
}

// lengthen replaces a list in some records by a longer page of it.
func (r *reader) lengthen(ctx context.Context, l nestedList, records []node) error {
	var terms []string
	asked, owners := map[any]bool{}, map[any]node{}
	for _, listed := range records {
		asked[listed["id"]] = true
		terms = append(terms, "id:"+shortID(listed))
		for _, owner := range l.owners(listed) {
			owners[owner["id"]] = owner
		}
	}
	longer := *l.selection
	longer.pageSize = l.secondPage
	selected := selectColumns(columns{graphQLID}, nil)
	inOwner := selected.reach(l.path...)
	inOwner.reach("id")
	inOwner.children = append(inOwner.children, &longer)

	again := r.list(selected)
	again.pageSize, again.search = len(records), strings.Join(terms, " OR ")
	again.arguments = append(again.arguments, "sortKey: ID")
	return r.each(ctx, again, nil, func(found node) error {
		if !asked[found["id"]] {
			return errIDsIgnored
		}
		for _, fresh := range l.owners(found) {
			if owner := owners[fresh["id"]]; owner != nil {
				owner[l.step] = fresh[l.step]
			}
		}
		return nil
	})
}
