// Package all lists every connector.
package all

import (
	"sluice/connectors"
	"sluice/connectors/batch"
	"sluice/connectors/email"
	"sluice/connectors/file"
	"sluice/connectors/httpsource"
	"sluice/connectors/mysql"
	"sluice/connectors/postgresql"
	"sluice/connectors/s3"
	"sluice/connectors/sftp"
	"sluice/connectors/shopify"
	"sluice/connectors/sqlitefile"
	"sluice/connectors/webhook"
)

// New returns the connectors in the order of the catalog.
func New() connectors.Registry {
	return connectors.Registry{
		file.Upload{},
		file.Local{},
		batch.New(),
		shopify.New(),
		s3.New(),
		sftp.New(),
		httpsource.New(),
		postgresql.New(),
		mysql.New(),
		sqlitefile.Connector{},
		email.New(),
		webhook.New(),
	}
}
