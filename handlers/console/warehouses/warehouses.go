// Package warehouses serves the settings of the Trino warehouses.
package warehouses

import (
	"github.com/labstack/echo/v4"

	"sluice/db/fault"
	"sluice/handlers/console/credentials"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/handlers/route"
	"sluice/jobs/table/warehouses"
	"sluice/views/kit"
	view "sluice/views/pages/warehouses"
)

type Handlers struct{ Warehouses *warehouses.Service }

// Register adds the routes.
func (h *Handlers) Register(signedIn *route.Group) {
	signedIn.GET(view.Path, h.list, route.Admin)
	signedIn.POST(view.Path, h.add, route.Admin.Change("add the warehouse {name}"))
	signedIn.GET(view.Path+"/:name", h.edit, route.Admin)
	signedIn.POST(view.Path+"/:name", h.update, route.Admin.Change("save the warehouse {name}"))
	signedIn.POST(view.Path+"/:name/test", h.test, route.Admin.Run("test the warehouse {name}"))
	signedIn.POST(view.Path+"/:name/delete", h.delete, route.Admin.Change("delete the warehouse {name}"))
}

func shown(w warehouses.Saved) view.Warehouse {
	return view.Warehouse{
		Name: w.Name, Databases: w.Databases, TestedAt: w.TestedAt, TestError: w.TestError,
		Form: credentials.Form(warehouses.Options, "", w.Options),
	}
}

func (h *Handlers) listing(c echo.Context) (view.List, error) {
	all, err := h.Warehouses.List(httpio.Caller(c))
	list := view.List{New: shown(warehouses.Saved{})}
	for _, w := range all {
		list.Warehouses = append(list.Warehouses, shown(w))
	}
	return list, err
}

func (h *Handlers) list(c echo.Context) error {
	list, err := h.listing(c)
	if err != nil {
		return err
	}
	return respond.Page(c, view.ListPage(list))
}

func (h *Handlers) add(c echo.Context) error {
	list, err := h.listing(c)
	if err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	w := &list.New
	w.Name = c.FormValue("name")
	credentials.Read(&w.Form, c.Request().PostForm)
	if err := h.Warehouses.Add(ctx, actor, w.Name, w.Form.Values); err != nil {
		w.Form.Errors = kit.ErrorsOf(err, "")
		return respond.Form(c, err, view.ListPage(list))
	}
	return respond.Done(c, w.Path(), "Warehouse added. Test it, then pick it when you create a database.", nil)
}

func (h *Handlers) edit(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	saved, err := h.Warehouses.Find(ctx, actor, c.Param("name"))
	if err != nil {
		return err
	}
	return respond.Page(c, view.Page(shown(saved)))
}

func (h *Handlers) update(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	saved, err := h.Warehouses.Find(ctx, actor, c.Param("name"))
	if err != nil {
		return err
	}
	w := shown(saved)
	credentials.Read(&w.Form, c.Request().PostForm)
	if err := h.Warehouses.Update(ctx, actor, w.Name, w.Form.Values); err != nil {
		w.Form.Errors = kit.ErrorsOf(err, "")
		return respond.Form(c, err, view.Page(w))
	}
	return respond.Done(c, w.Path(), "Saved.", nil)
}

func (h *Handlers) test(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	w := view.Warehouse{Name: c.Param("name")}
	err := h.Warehouses.Test(ctx, actor, w.Name)
	if fault.KindOf(err) == fault.Invalid {
		return respond.Redirect(c, w.Path()) // the page shows the last test's problem
	}
	return respond.Done(c, w.Path(), "The warehouse works: a row was staged, published and removed.", err)
}

func (h *Handlers) delete(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	return respond.Done(c, view.Path, "Warehouse removed.", h.Warehouses.Delete(ctx, actor, c.Param("name")))
}
