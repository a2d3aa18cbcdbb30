package sftp

import (
	"strconv"
	"strings"

	"sluice/connectors/fileset"
	"sluice/connectors/option"
	"sluice/db/fault"
)

const (
	rootOption    = "user_directory_is_root"
	keyFileOption = "secret_key_file"
)

// adapt reads the keys that Treasure Data's configs have.
func adapt(values option.Values) (ignored []string, err error) {
	if _, given := values["timeout"]; given {
		delete(values, "timeout")
		ignored = append(ignored, "timeout")
	}
	if values[keyOption] != "" && values["password"] == "" && values[methodOption] == "" {
		values[methodOption] = keyPair
	}
	text, given := values[rootOption]
	if !given {
		return ignored, nil
	}
	delete(values, rootOption)
	fromHome, err := strconv.ParseBool(text)
	if err != nil {
		return ignored, fault.Field(rootOption, "must be true or false")
	}
	// Here a path starts at the home folder unless it starts with a slash.
	for _, name := range []string{fileset.PrefixOption, fileset.PathOption, fileset.LastPathOption} {
		if values[name] == "" {
			continue
		}
		values[name] = strings.TrimLeft(values[name], "/")
		if !fromHome {
			values[name] = "/" + values[name]
		}
	}
	return ignored, nil
}
