package kafka

import "sync"

// onDemand has one value for each key, which is made when it is first asked for. Its keys are brokers, so it needs no bound.
type onDemand[Key comparable, Value any] struct{ values sync.Map }

// get may call create and drop the result, if another caller is quicker.
func (o *onDemand[Key, Value]) get(key Key, create func() Value) Value {
	found, ok := o.values.Load(key)
	if !ok {
		found, _ = o.values.LoadOrStore(key, create())
	}
	return found.(Value)
}
