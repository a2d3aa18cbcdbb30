package tdapi

import (
	"github.com/labstack/echo/v4"

	"sluice/db/catalog"
	"sluice/handlers/httpio"
)

// user has the keys that clients require, of which some stay empty.
type user struct {
	ID            int64    `json:"id"`
	Name          string   `json:"name"`
	Email         string   `json:"email"`
	GravatarURL   string   `json:"gravatar_url"`
	Administrator bool     `json:"administrator"`
	AccountOwner  bool     `json:"account_owner"`
	Roles         []string `json:"roles"`
	CreatedAt     Time     `json:"created_at"`
	UpdatedAt     Time     `json:"updated_at"`
}

func (h *Handlers) listUsers(c echo.Context) error {
	all, err := h.Team.List(httpio.Caller(c))
	users := []user{}
	for _, one := range all {
		users = append(users, user{
			ID: one.ID, Name: one.Email, Email: one.Email, Administrator: one.Role == catalog.Admin,
			Roles: []string{string(one.Role)}, CreatedAt: Time{one.CreatedAt}, UpdatedAt: Time{one.CreatedAt},
		})
	}
	return httpio.Reply(c, map[string][]user{"users": users}, err)
}
