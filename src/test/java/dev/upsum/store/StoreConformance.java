package dev.upsum.store;

/** What every {@link Store} must pass. A store's test extends this, and says how to get an empty database. */
public abstract class StoreConformance
        implements WriteConformance, SelectionConformance, EvolutionConformance, PositionConformance {
    private Backend backend;

    protected abstract Backend newBackend();

    @Override
    public final synchronized Backend backend() {
        backend = backend == null ? newBackend() : backend;
        return backend;
    }
}
