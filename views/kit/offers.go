package kit

import (
	"context"
	"net/http"
	"slices"
)

// Offered reports whether the person may do an action. One that only submits
// its form goes where the form does.
func Offered(ctx context.Context, action Action) bool {
	switch offers := FrameOf(ctx).Offers; {
	case action.Withheld, offers == nil:
		return !action.Withheld
	case action.Href != "":
		return offers(http.MethodGet, action.Href)
	default:
		return action.Post == "" || offers(http.MethodPost, action.Post)
	}
}

func offeredActions(ctx context.Context, actions []Action) []Action {
	return slices.DeleteFunc(slices.Clone(actions), func(action Action) bool { return !Offered(ctx, action) })
}

func offeredTiles(ctx context.Context, tiles []Tile) []Tile {
	return slices.DeleteFunc(slices.Clone(tiles), func(tile Tile) bool { return !Offered(ctx, tile.Action) })
}

func offeredLinks(ctx context.Context, links []Link) []Link {
	return slices.DeleteFunc(slices.Clone(links), func(link Link) bool { return !Offered(ctx, Action{Href: link.Href}) })
}

func (g NavGroup) offered(ctx context.Context) []NavItem {
	return slices.DeleteFunc(slices.Clone(g.Items), func(item NavItem) bool { return !Offered(ctx, Action{Href: item.Href}) })
}
