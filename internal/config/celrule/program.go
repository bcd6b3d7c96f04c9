package celrule

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/ext"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

// costLimit is the API server's own limit for one expression.
const costLimit = 1_000_000

// The variables that an expression may use.
const (
	varObject    = "object"
	varOldObject = "oldObject"
	varCluster   = "cluster"
	varPhase     = "phase"
)

// environment is built on first use, so that a server with no custom rule does not pay for it.
var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		cel.Variable(varObject, cel.DynType), cel.Variable(varOldObject, cel.DynType),
		cel.Variable(varCluster, cel.DynType), cel.Variable(varPhase, cel.StringType),
		cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), cel.ExtendedValidations(),
		ext.Strings(), ext.Sets(),
	)
})

type program struct {
	cel.Program
	// uses holds the variables that the expression names, and fields what it reads of object.
	uses   map[string]bool
	fields []string
}

// evalError is an expression's failure on one object, such as a missing key.
type evalError struct{ error }

func compile(expression string) (*program, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	ast, issues := env.Compile(expression)
	if issues.Err() != nil {
		return nil, issues.Err()
	}
	if result := ast.OutputType(); !result.IsAssignableType(cel.BoolType) {
		return nil, fmt.Errorf("its result is of type %s, but must be true or false", result)
	}
	p := &program{uses: map[string]bool{}, fields: fieldsOf(ast.NativeRep())}
	for _, reference := range ast.NativeRep().ReferenceMap() {
		p.uses[reference.Name] = true
	}
	p.Program, err = env.Program(ast, cel.CostLimit(costLimit), cel.InterruptCheckFrequency(100), cel.EvalOptions(cel.OptOptimize))
	return p, err
}

func (p *program) eval(ctx context.Context, req *rule.Request) (bool, error) {
	variables, err := p.variables(ctx, req)
	if err != nil {
		return false, err
	}
	result, _, err := p.ContextEval(ctx, variables)
	if err != nil {
		if ctx.Err() != nil {
			return false, ctx.Err()
		}
		return false, &evalError{err}
	}
	ok, isBool := result.Value().(bool)
	if !isBool {
		return false, &evalError{errors.New("the result is neither true nor false")}
	}
	return ok, nil
}

// variables returns the values of the variables that the expression uses, and does not fetch the others.
func (p *program) variables(ctx context.Context, req *rule.Request) (map[string]any, error) {
	objects := map[string]*object.Object{varObject: req.Object, varOldObject: req.Old}
	variables := map[string]any{}
	if p.uses[varCluster] || p.uses[varPhase] {
		surroundings := req.Surroundings
		if p.uses[varCluster] {
			surroundings = req.Live() // The cache holds only a few of a Cluster's fields.
		}
		place, err := surroundings.Place(ctx)
		if err != nil {
			return nil, err
		}
		objects[varCluster], variables[varPhase] = place.Cluster.Object, string(place.Phase)
	}
	for name, o := range objects {
		var decoded any
		if o != nil && p.uses[name] {
			// This decoder keeps whole numbers as integers, as CEL on the API server does.
			if err := json.Unmarshal(o.Root.Raw(), &decoded); err != nil {
				return nil, &evalError{err}
			}
		}
		variables[name] = decoded
	}
	return variables, nil
}
