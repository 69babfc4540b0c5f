package consumer.keys;

/** A key in a package that only Upsum may look into. */
public record Route(String origin, int gate) {}
