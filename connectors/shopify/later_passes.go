package shopify

import (
	"context"
	"errors"
	"slices"
	"strings"
)

// A page costs as much as if each of its records had the longest nested list
// among them. So pages of orders come with short lists, and the few orders that
// have longer ones are asked for again together, in later passes. Any list that
// is still cut after those is read on its own.

// queue gathers a page of the records in which one list is cut, for one pass.
type queue struct {
	*sizedList
	// size is how many nodes of the list the pass asks for.
	size    int
	records []node
}

func newQueues(lists []*sizedList) []*queue {
	var queues []*queue
	for _, l := range lists {
		for _, size := range l.laterPages {
			queues = append(queues, &queue{sizedList: l, size: size})
		}
	}
	return queues
}

// enqueue puts a record in the first of some queues whose list it needs, or writes it if there is none.
func (r *reader) enqueue(ctx context.Context, listed node, queues []*queue) error {
	for i, q := range queues {
		if !q.hasLaterPass(q.size) || !slices.ContainsFunc(q.owners(listed), q.isCut) {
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
	if err := r.laterPass(ctx, q, records); err != nil {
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

// laterPass only saves points: complete makes up for whatever it misses.
func (r *reader) laterPass(ctx context.Context, q *queue, records []node) error {
	stillSelected := slices.ContainsFunc(r.selected.nestedLists(), func(other nestedList) bool { return other.selection == q.selection })
	if len(records) == 0 || r.idSearchFails || !stillSelected {
		return nil
	}
	err := r.lengthen(ctx, q, records)
	if errors.Is(err, errIDsIgnored) || errors.Is(err, errRefused) {
		r.idSearchFails = true
		r.api.warn("Shopify does not find %s by their ids, so long lists are read one by one, which is slower", r.noun)
		return nil
	}
	return err
}

// lengthen replaces a list in some records by a longer page of it.
func (r *reader) lengthen(ctx context.Context, q *queue, records []node) error {
	var terms []string
	asked, owners := map[any]bool{}, map[any]node{}
	for _, listed := range records {
		asked[listed["id"]] = true
		terms = append(terms, "id:"+shortID(listed))
		for _, owner := range q.owners(listed) {
			owners[owner["id"]] = owner
		}
	}
	selected := selectColumns(columns{graphQLID}, nil)
	inOwner := selected.reach(q.path...)
	inOwner.reach("id")
	inOwner.children = append(inOwner.children, q.pages()...)

	again := r.list(selected)
	again.pageSize, again.search = len(records), strings.Join(terms, " OR ")
	again.arguments = append(again.arguments, "sortKey: ID")
	return r.each(ctx, again, nil, func(found node) error {
		if !asked[found["id"]] {
			return errIDsIgnored
		}
		for _, fresh := range q.owners(found) {
			if owner := owners[fresh["id"]]; owner != nil {
				owner[q.step] = q.longerPage(owner, fresh)
			}
		}
		return nil
	})
}

// idsAlias names the list of ids in a pass that reads from the end.
const idsAlias = "ids"

// readsFromEnd reports whether the pass can leave out the half of its nodes that came with the parent.
// Cursors cannot do that, since each record has its own.
func (q *queue) readsFromEnd() bool { return q.comesWithParent && q.size == 2*q.declared[0] }

// pages returns what the pass asks of each owner of the list.
func (q *queue) pages() []*selection {
	page := *q.selection
	page.pageSize = q.size
	if !q.readsFromEnd() {
		return []*selection{&page}
	}
	ids := &selection{step: idsAlias + ": " + q.step, paging: paging{pageSize: q.size}}
	ids.reach("id")
	page.pageSize, page.reversed = q.size/2, true
	return []*selection{&page, ids}
}

// longerPage returns an owner's list after the pass. Its two ends make the whole
// list only if they have every one of its ids. Otherwise it stays cut.
func (q *queue) longerPage(owner, fresh node) any {
	if !q.readsFromEnd() {
		return fresh[q.step]
	}
	if follow(fresh[idsAlias], "pageInfo", "hasNextPage") != false {
		return owner[q.step]
	}
	ends := slices.Concat(nodes(follow(fresh[q.step], "nodes")), nodes(follow(owner[q.step], "nodes")))
	whole := []any{}
	for _, id := range items(follow(fresh[idsAlias], "nodes", "id")) {
		i := slices.IndexFunc(ends, func(n node) bool { return n["id"] == id })
		if i < 0 {
			return owner[q.step]
		}
		whole = append(whole, ends[i])
	}
	return node{"nodes": whole, "pageInfo": follow(fresh[idsAlias], "pageInfo")}
}
