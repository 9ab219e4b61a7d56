package scripts

import (
	"maps"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/plist"
)

func plistPath(label string) string { return "/Library/LaunchDaemons/" + label + ".plist" }

func (m *member) logPath(d *daemon) string {
	return "/private/var/log/" + m.recipe.Name + "/" + d.Name + ".log"
}

// dictionary is a plist's dict. The recipe may add any key, so it has no fixed type.
type dictionary = map[string]any

func (m *member) plist(d *daemon) []byte {
	job := dictionary{
		"Label": d.unit, "ProgramArguments": d.argv, "ExitTimeOut": seconds(d.StopTimeout),
		"RunAtLoad": true, "KeepAlive": dictionary{"SuccessfulExit": false},
		"StandardOutPath": m.logPath(d), "StandardErrorPath": m.logPath(d),
	}
	if !d.Start {
		job["Disabled"] = true
	}
	if d.user != "root" {
		job["UserName"] = d.user
	}
	if d.workingDir != "" {
		job["WorkingDirectory"] = d.workingDir
	}
	env := dictionary{}
	for _, variable := range d.env {
		env[variable.Name] = variable.Value.String()
	}
	for _, own := range d.Properties {
		switch {
		case own.Key == "Label":
			m.refuse(d.position, "a generated plist's Label is always "+d.unit, "bring a whole plist with launchd.file")
		case own.Key == "EnvironmentVariables" && own.Kind == artifact.PropertyDict:
			maps.Copy(env, dictionaryOf(own.Children))
		default:
			job[own.Key] = valueOf(own)
		}
	}
	if len(env) > 0 {
		job["EnvironmentVariables"] = env
	}
	text, err := plist.Encode(job)
	if err != nil {
		m.refuse(d.position, "the plist cannot be written: "+err.Error(), "")
	}
	return text
}

func dictionaryOf(properties []artifact.Property) dictionary {
	values := dictionary{}
	for _, property := range properties {
		values[property.Key] = valueOf(property)
	}
	return values
}

func valueOf(property artifact.Property) any {
	switch property.Kind {
	case artifact.PropertyInteger:
		return property.Integer
	case artifact.PropertyBool:
		return property.Bool
	case artifact.PropertyDict:
		return dictionaryOf(property.Children)
	case artifact.PropertyArray:
		values := []any{}
		for _, child := range property.Children {
			values = append(values, valueOf(child))
		}
		return values
	default:
		return property.Text
	}
}
