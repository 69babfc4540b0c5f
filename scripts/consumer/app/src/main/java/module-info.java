module app {
    requires dev.upsum;

    opens consumer.keys to
            dev.upsum;
}
