module integrations {
    requires dev.upsum;
    requires java.naming;
    requires java.sql;
    requires micrometer.core;
    requires org.postgresql.jdbc;
}
