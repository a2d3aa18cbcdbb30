package runner

import "sluice/connectors"

// KeepConnections lets the loads of a parent job share connections, until done is called.
func (s *Service) KeepConnections(parentID int64) (done func()) {
	idle := &connectors.Idle{}
	s.idle.Store(parentID, idle)
	return func() {
		s.idle.Delete(parentID)
		idle.Close()
	}
}

func (s *Service) idleOf(parentID int64) *connectors.Idle {
	found, _ := s.idle.Load(parentID)
	idle, _ := found.(*connectors.Idle)
	return idle
}
