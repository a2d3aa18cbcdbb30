package workflow

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"math"
	"slices"
	"strings"

	"sluice/connectors/option"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/secret"
	"sluice/jobs/export/delivery"
	"sluice/jobs/export/destination"
	"sluice/jobs/query"
	"sluice/jobs/source/authentication"
	"sluice/jobs/workflow/dig"
)

// result is where a task sends a query's rows. It has neither place while a value is pending.
type result struct {
	// node is the parameter that names it, or nil if the task has none.
	node    *dig.Node
	into    *query.Destination
	export  *destination.Destination
	secrets []string
}

func (s *session) readResult(ctx context.Context, step *dig.Step) result {
	connection, settings, address := step.Param("result_connection"), step.Param("result_settings"), step.Param("result_url")
	switch {
	case address != nil && (connection != nil || settings != nil):
		step.Fail(address.Errorf("result_url goes in place of result_connection and result_settings, not with them"))
	case address != nil:
		return s.resultAt(ctx, step, address)
	case connection != nil:
		return result{node: connection, export: s.resultThrough(ctx, step, connection, settings)}
	case settings != nil:
		step.Fail(settings.Errorf("result_settings needs a result_connection, which is the name of an authentication"))
	}
	return result{node: cmp.Or(address, settings)}
}

// authentication finds the one that a node names. Its ID is 0 if it is pending, lacking or wrong.
func (s *session) authentication(ctx context.Context, step *dig.Step, node *dig.Node) catalog.Authentication {
	name := step.Value(node)
	if name.Computed() {
		step.Fail(computedAddress(node))
	}
	if name.Pending {
		return catalog.Authentication{}
	}
	saved, err := s.Authentications.Find(ctx, s.actor, name.String())
	if s.lacks != nil && fault.KindOf(err) == fault.NotFound {
		s.lacks.authentications[name.String()] = true
		return catalog.Authentication{}
	}
	step.FailAt(node, err)
	return saved
}

func computedAddress(node *dig.Node) error {
	return node.Errorf("%s decides where data and credentials go, so it cannot come from a query's result, a reply or an error", node.Key)
}

func (s *session) resultThrough(ctx context.Context, step *dig.Step, connection, settings *dig.Node) *destination.Destination {
	saved, given := s.authentication(ctx, step, connection), step.Tree(settings)
	members, isBlock := given.Items()
	if settings != nil && !isBlock && !given.Pending {
		step.Fail(settings.Errorf("result_settings must be a block of `key: value` lines"))
	}
	options, pending := option.Values{}, given.Pending
	for _, member := range members {
		options[member.Key()] = member.Joined()
		pending = pending || member.HoldsPending()
	}
	if saved.ID == 0 || pending || step.Err() != nil {
		return nil
	}
	form, err := s.Destinations.Parse(ctx, s.actor, saved.Name)
	step.FailAt(connection, err)
	if err != nil {
		return nil
	}
	form.Options = form.Options.With(options)
	prepared, err := s.Destinations.Prepare(ctx, s.actor, form, nil)
	failEach(step, cmp.Or(settings, connection), err)
	return prepared
}

// failEach notes each of an error's problems at the line of its key, or else at the block's.
func failEach(step *dig.Step, block *dig.Node, err error) {
	problems := fault.All(err)
	if len(problems) == 0 {
		step.FailAt(block, err)
	}
	for _, problem := range problems {
		step.FailAt(cmp.Or(block.Member(problem.Field), block), problem)
	}
}

func (s *session) resultAt(ctx context.Context, step *dig.Step, node *dig.Node) result {
	address := step.WithSecrets(node)
	found := result{node: node, secrets: address.Secrets()}
	switch {
	case strings.HasPrefix(address.String(), query.TableScheme):
		text := step.Value(node)
		if !text.Pending {
			var order query.Order
			step.FailAt(node, s.Queries.SetResult(ctx, s.actor, &order, text.String()))
			found.into = order.Into
		}
	case address.Host().Computed():
		step.Fail(computedAddress(node))
	case !address.Pending:
		found.export = s.destinationAt(ctx, step, node, address)
	}
	return found
}

// destinationAt reads a URL with a mark in place of each secret, to learn which options they fill.
func (s *session) destinationAt(ctx context.Context, step *dig.Step, node *dig.Node, address dig.Value) *destination.Destination {
	marks := map[string]string{}
	marked := address.Confined(escapeInURL).Reveal(func(name string) string {
		mark := strings.ToLower(rand.Text())
		marks[mark] = name
		return mark
	})
	form, err := s.Destinations.Parse(ctx, s.actor, marked)
	if err != nil && len(marks) > 0 {
		// The problem's own words may quote a mark.
		step.Fail(misplacedInURL(node))
		return nil
	}
	if err != nil {
		step.FailAt(node, err)
		return nil
	}
	var fields option.Set
	if writer, err := s.Destinations.Connectors.Writer(form.Type); err == nil {
		fields = writer.Spec().Authentication
	}
	concealed, filled := s.fillMarks(step, node, form, fields, marks)
	if !filled {
		return nil
	}
	// An option that is given as the mask is taken from the earlier destination, and stays masked.
	earlier := &authentication.Credentials{Options: form.Options, Secrets: s.Box.Seal(concealed)}
	prepared, err := s.Destinations.Prepare(ctx, s.actor, form, &destination.Destination{Type: form.Type, Credentials: earlier})
	for _, problem := range fault.All(err) {
		if concealed[problem.Field] != "" {
			step.Fail(invalidSecret(node, problem.Field))
			return nil
		}
	}
	failEach(step, node, err)
	return prepared
}

func misplacedInURL(node *dig.Node) error {
	return node.Errorf("%s must be a URL in which ${secret:...} fills only the password, the user, a server's host or the database; "+
		"otherwise save the address as an authentication, and name that in result_connection", node.Key)
}

// fillMarks puts secrets in place of their marks. An option that is no secret one gets the mask, and its text is returned.
func (s *session) fillMarks(step *dig.Step, node *dig.Node, form destination.Form, fields option.Set, marks map[string]string) (concealed option.Values, filled bool) {
	worded := form.Options.With(nil)
	for name := range worded {
		for mark, secretName := range marks {
			worded[name] = strings.ReplaceAll(worded[name], mark, s.secretWords(secretName))
		}
	}
	place := addressOf(form.Type, fields, worded)
	concealed = option.Values{}
	for _, name := range slices.Sorted(maps.Keys(form.Options)) {
		if worded[name] == form.Options[name] {
			continue
		}
		field := fields.Where(func(f option.Field) bool {
			return f.Name == name && (f.Kind == option.Secret && !f.Address || f.Concealable)
		})
		if len(field) == 0 {
			step.Fail(misplacedInURL(node))
			return nil, false
		}
		for mark, secretName := range marks {
			if !strings.Contains(form.Options[name], mark) {
				continue
			}
			revealed, set := s.secretFor(step, node, secretName, place)
			if !set {
				return nil, false
			}
			form.Options[name] = strings.ReplaceAll(form.Options[name], mark, revealed)
		}
		if field[0].Concealable {
			concealed[name], form.Options[name] = form.Options[name], secret.Mask
		}
	}
	return concealed, true
}

// prepareExport reads a td_result_export> task.
func (s *session) prepareExport(ctx context.Context, step *dig.Step) action {
	to, jobID := s.readResult(ctx, step), step.Param("job_id")
	if jobID == nil || to.node == nil {
		step.Fail(step.Command.Errorf("%s needs a job_id, such as ${td.last_job_id}, and a result_connection", step.Operator))
	}
	if to.into != nil {
		step.Fail(to.node.Errorf("%s sends a result out of Sluice; to fill a table, give the query insert_into", step.Operator))
	}
	order := delivery.Order{QueryJobID: int64(step.Int(jobID, 1, math.MaxInt)), To: to.export}
	// It leaves no job of its own, so that a second export can name the same query.
	return action{do: func(ctx context.Context, task *running) error {
		earlier, err := task.jobOf(ctx, task.state.TaskOutcome)
		if err != nil {
			return err
		}
		if err := s.bind(ctx, to.secrets); err != nil {
			return err
		}
		task.state.Changes, order.LoadID = true, earlier.LoadID
		_, err = task.child(ctx, "", "sends a result to "+to.export.URL, func(key string) (catalog.Job, error) {
			order.DomainKey = key
			return s.Deliveries.Issue(ctx, s.actor, order)
		})
		return err
	}}
}
