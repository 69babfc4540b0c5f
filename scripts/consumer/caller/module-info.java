module caller {
    requires com.dynatrace.hash4j;
    requires dev.upsum;
}
