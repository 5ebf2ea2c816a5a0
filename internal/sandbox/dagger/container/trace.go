package container

import (
	"context"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
)

// Attributes by which Dagger's progress hides a span, or only what is below it.
const (
	uiInternal    = "dagger.io/ui.internal"
	uiEncapsulate = "dagger.io/ui.encapsulate"
)

// Quietly keeps the calls made with the returned context out of Dagger's progress,
// where they would bury ralph's own. `dagger -vvv` still shows them.
func Quietly(ctx context.Context) (_ context.Context, end func()) {
	return fold(ctx, "ralph", uiInternal)
}

func fold(ctx context.Context, name, how string) (_ context.Context, end func()) {
	ctx, span := otel.Tracer("ralph").Start(ctx, name, trace.WithAttributes(attribute.Bool(how, true)))
	return ctx, func() { span.End() }
}
