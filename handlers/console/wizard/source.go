package wizard

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"sluice/connectors/file"
	"sluice/connectors/fileset"
	"sluice/connectors/option"
	"sluice/db/fault"
	"sluice/handlers/httpio"
	"sluice/jobs/load/convert"
	"sluice/jobs/source/authentication"
	"sluice/jobs/source/runner"
	"sluice/jobs/team/access"
	"sluice/views/kit"
	view "sluice/views/pages/wizard"
)

const uploadsField = view.OptionPrefix + file.UploadsOption

func (v *visit) readsUploads() bool { return v.connector.Type == file.UploadType }

// applySource replaces the options that the form has, and keeps the others.
func (v *visit) applySource() {
	in, set := &v.change.Config.In, v.connector.Source
	in.Authentication = cmp.Or(v.typed(view.NameStep).Get(view.AuthenticationField), in.Authentication)
	if typed := v.typed(view.SourceStep); typed != nil {
		_, others := set.Where(func(f option.Field) bool { return !f.Internal }).Split(in.Options)
		in.Options = others.With(kit.ReadOptions(set, view.OptionPrefix, typed))
		if v.readsUploads() {
			in.Options[file.UploadsOption] = strings.Join(typed[uploadsField], ",")
			if in.Options[file.UploadsOption] != v.draft.Base.Config.In.Options[file.UploadsOption] {
				in.Parser.Charset = "" // A character set is an answer about one file.
			}
		}
	}
	own, _ := set.Split(in.Options)
	resolved, err := set.Resolve(own)
	v.connector = v.connector.For(resolved)
	if err == nil {
		v.reads = runner.Checked{Connector: v.connector, Options: resolved}
	}
}

// dropsAFile reports whether Source Table, as it is now typed, may no longer read a file that it did.
func (v *visit) dropsAFile(typed url.Values) bool {
	before := v.typed(view.SourceStep)
	if v.readsUploads() {
		return slices.ContainsFunc(before[uploadsField], func(id string) bool { return !slices.Contains(typed[uploadsField], id) })
	}
	prefix := view.OptionPrefix + fileset.PrefixOption
	return before.Get(prefix) != typed.Get(prefix)
}

// forgetAnswers drops what Data Settings says of how a file is written. The choices for its columns stay.
func forgetAnswers(typed url.Values) {
	for name := range typed {
		isSpelling := strings.HasPrefix(name, string(view.ColumnType)) && convert.FormatNames[typed.Get(name)] != ""
		if isSpelling || strings.HasPrefix(name, view.ParserPrefix) || strings.HasPrefix(name, string(view.ColumnSpelling)) {
			typed.Del(name)
		}
	}
}

func (v *visit) sourcePage(frame view.Frame) templ.Component {
	own, _ := v.connector.Source.Split(v.change.Config.In.Options)
	page := view.Source{Options: kit.Options{Set: v.connector.Source, Prefix: view.OptionPrefix, Values: own, Errors: frame.Errors}}
	if v.readsUploads() {
		page.DropZone = &view.DropZone{Field: uploadsField, URL: httpio.ConsoleUploadPath, Files: v.uploads()}
		for i, upload := range page.DropZone.Files {
			page.DropZone.Files[i].Name = cmp.Or(upload.Name, "A file that is no longer kept")
		}
	}
	return view.SourcePage(frame, page)
}

// uploads lists the source's files. One that has gone has no name.
func (v *visit) uploads() (files []kit.Upload) {
	for _, id := range v.change.Config.In.Options.List(file.UploadsOption) {
		shown := kit.Upload{ID: id}
		if upload, err := v.Uploads.Find(v.ctx, v.actor, id); err == nil {
			shown.Name, shown.Size = upload.Name, upload.Size
		}
		files = append(files, shown)
	}
	return files
}

func (v *visit) applyName() (err error) {
	v.change.Name = strings.TrimSpace(v.typed(view.NameStep).Get(view.NameField))
	if v.change.Name != "" {
		return nil
	}
	v.change.Name = v.draft.Base.Name
	if v.change.ID != 0 {
		return nil
	}
	v.change.Name = unused(v.suggestedName(), " ", func(name string) bool {
		_, err = v.Sources.ByName(v.ctx, v.actor, name)
		return err == nil || fault.KindOf(err) == fault.Forbidden
	})
	if fault.KindOf(err) == fault.NotFound {
		return nil
	}
	return err
}

func (v *visit) namePage(frame view.Frame) templ.Component {
	name := view.Name{Typed: v.typed(view.NameStep).Get(view.NameField), Fallback: v.change.Name}
	name.OffersMany = v.connector.Tables != nil && v.draft.Base.Name == ""
	name.Authentication, name.Authentications = v.change.Config.In.Authentication, v.authentications()
	switch base := v.draft.Base; {
	case base.ID != 0:
		name.Typed = v.change.Name
	case base.CloneOf != 0:
		name.Help = "A clone starts with the settings of " + base.Name + ", and reads from the start."
	case v.readsUploads():
		name.Help = "You can leave it empty, and the source is named after its file."
	default:
		name.Help = "You can leave it empty, and the source is named after what it reads."
	}
	if v.draft.Base.Name == "" && v.typed(view.SourceStep) == nil {
		name.Fallback = "Optional"
	}
	return view.NamePage(frame, name)
}

// authentications lists those that a saved source or its clone can use.
func (v *visit) authentications() (items []option.Item) {
	if v.draft.Base.Name == "" || v.draft.Base.Config.In.Authentication == "" {
		return nil
	}
	all, _ := v.Authentications.List(v.ctx, v.actor) // Without them there is no choice to offer.
	for _, saved := range all {
		if saved.Type == v.connector.Type && v.actor.Can(access.Connect, authentication.Object(saved)) {
			items = append(items, option.Item{Value: strconv.FormatInt(saved.ID, 10), Label: saved.Name})
		}
	}
	return items
}
