package file

import (
	"context"

	"sluice/connectors"
	"sluice/connectors/fileset"
	"sluice/connectors/option"
)

const (
	UploadType = "upload"
	// UploadsOption lists the ids of the uploaded files.
	UploadsOption = "uploads"
)

// Upload reads files that were sent to Sluice.
type Upload struct{}

func (Upload) Spec() connectors.Spec {
	return connectors.Spec{
		Type:       UploadType,
		Name:       "File Upload",
		Category:   fileset.Category,
		Summary:    "CSV, TSV, JSON, Excel, Parquet and MessagePack files from your computer, compressed or not.",
		ReadsFiles: true,
		Source: option.Set{{
			Name: UploadsOption, Label: "Files", Kind: option.List, Required: true, Internal: true,
			Help: "The ids that `POST /api/uploads` returned.",
		}},
	}
}

func (Upload) Test(context.Context, *connectors.Run) error { return nil }

func (Upload) Fetch(ctx context.Context, run *connectors.Run) (connectors.Result, error) {
	var result connectors.Result
	for _, id := range run.Options.List(UploadsOption) {
		upload, err := run.Disk.Upload(ctx, id)
		if err != nil {
			return result, err
		}
		result.Files = append(result.Files, upload)
	}
	return result, nil
}
