package tdapi

import (
	"runtime"

	"github.com/labstack/echo/v4"

	"sluice/handlers/httpio"
)

// Account is the whole of one Sluice, as far as the caller may read it.
type Account struct {
	ID              int     `json:"id"`
	Plan            int     `json:"plan"`
	PrestoPlan      float64 `json:"presto_plan"`
	StorageSize     int64   `json:"storage_size"`
	GuaranteedCores int     `json:"guaranteed_cores"`
	MaximumCores    int     `json:"maximum_cores"`
	// CreatedAt is when the oldest database was made.
	CreatedAt Time `json:"created_at"`
}

func (h *Handlers) showAccount(c echo.Context) error {
	databases, err := h.Tables.Databases(httpio.Caller(c))
	if err != nil {
		return err
	}
	account := Account{ID: 1, GuaranteedCores: runtime.NumCPU(), MaximumCores: runtime.NumCPU(), CreatedAt: Time{h.Clock.Now()}}
	for _, info := range databases {
		account.StorageSize += info.Bytes
		if !info.CreatedAt.IsZero() && info.CreatedAt.Before(account.CreatedAt.Time) {
			account.CreatedAt = Time{info.CreatedAt}
		}
	}
	return ok(c, map[string]Account{"account": account})
}
