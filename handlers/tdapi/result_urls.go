package tdapi

import (
	"github.com/labstack/echo/v4"

	"sluice/handlers/httpio"
)

// ResultURL is a destination under a name.
type ResultURL struct {
	Name string `json:"name"`
	URL  string `json:"url"`
	// Organization is always empty. The Go client refuses a reply in which it is missing or null.
	Organization string `json:"organization"`
}

// ResultURLs is the reply of /v3/result/list.
type ResultURLs struct {
	Results []ResultURL `json:"results"`
}

type resultName struct {
	Name string `json:"name"`
}

func (h *Handlers) listResultURLs(c echo.Context) error {
	named, err := h.Destinations.ListNamed(httpio.Caller(c))
	reply := ResultURLs{Results: []ResultURL{}}
	for _, one := range named {
		reply.Results = append(reply.Results, ResultURL{Name: one.Name, URL: one.URL})
	}
	return httpio.Reply(c, reply, err)
}

func (h *Handlers) createResultURL(c echo.Context, p *httpio.Params) error {
	address := p.String("url")
	if err := p.Err(); err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	err := h.Destinations.CreateNamed(ctx, actor, c.Param("name"), address)
	return httpio.Reply(c, resultName{Name: c.Param("name")}, err)
}

func (h *Handlers) deleteResultURL(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	err := h.Destinations.DeleteNamed(ctx, actor, c.Param("name"))
	return httpio.Reply(c, resultName{Name: c.Param("name")}, err)
}
