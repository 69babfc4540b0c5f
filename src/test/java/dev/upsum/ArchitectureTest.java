package dev.upsum;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.constructors;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaMember;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.upsum.internal.journal.PeriodicSync;
import dev.upsum.store.StalePositionException;
import dev.upsum.store.StorageException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import net.agkn.hll.HLL;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.Test;

/** Holds the layout of the packages, and keeps the public surface closed to extension. */
class ArchitectureTest {
    private static final JavaClasses LIBRARY = new ClassFileImporter()
            .importUrl(Aggregator.class.getProtectionDomain().getCodeSource().getLocation());

    private static final String CORE = "dev.upsum";
    private static final String INGEST = "dev.upsum.internal.ingest";
    private static final String ENGINE = "dev.upsum.internal.engine";
    private static final String SNAPSHOT = "dev.upsum.internal.snapshot";
    private static final String CODEC = "dev.upsum.internal.codec";
    private static final String AGGREGATES = "dev.upsum.internal.aggregates";
    private static final String MEASURES = "dev.upsum.internal.measures";
    private static final String STATE = "dev.upsum.internal.state";
    private static final String BINS = STATE + ".bins";
    private static final String EXACT = STATE + ".exact";
    private static final String HLL = STATE + ".hll";
    private static final String TABLE = "dev.upsum.internal.table";

    private static final String IO = "dev.upsum.internal.io";
    private static final String JOURNAL = "dev.upsum.internal.journal";
    private static final String PARTS = "dev.upsum.internal.parts";
    private static final String STORE = "dev.upsum.store";
    private static final String FLUSH = "dev.upsum.flush";
    private static final String FLINK = "dev.upsum.flink";
    private static final String KAFKA = "dev.upsum.kafka";
    private static final String REDIS = "dev.upsum.redis";
    private static final String MERGING = "dev.upsum.store.internal";
    private static final String MICROMETER = "dev.upsum.micrometer";

    /** Each package, and the others that it may import. */
    private static final Map<String, Set<String>> IMPORTS = Map.ofEntries(
            Map.entry("dev.upsum.postgres", Set.of(STORE, FLUSH, CORE)),
            Map.entry(KAFKA, Set.of(STORE, CORE)),
            Map.entry(REDIS, Set.of(MERGING, STORE, FLUSH, CORE)),
            Map.entry("dev.upsum.clickhouse", Set.of(MERGING, STORE, FLUSH, CORE)),
            Map.entry(MERGING, Set.of(STORE, CORE)),
            Map.entry(STORE, Set.of(FLUSH, CORE)),
            Map.entry(PARTS, Set.of(CODEC, HLL, TABLE, IO)),
            Map.entry(FLUSH, Set.of(CORE, JOURNAL)),
            Map.entry(JOURNAL, Set.of(ENGINE, SNAPSHOT, CODEC, STATE, TABLE, IO)),
            Map.entry(FLINK, Set.of(CORE)),
            Map.entry(MICROMETER, Set.of(FLUSH, CORE)),
            Map.entry(
                    CORE,
                    Set.of(
                            INGEST,
                            PARTS,
                            JOURNAL,
                            MEASURES,
                            ENGINE,
                            SNAPSHOT,
                            CODEC,
                            AGGREGATES,
                            STATE,
                            BINS,
                            EXACT,
                            HLL,
                            TABLE,
                            IO)),
            Map.entry(INGEST, Set.of(MEASURES, ENGINE, SNAPSHOT, AGGREGATES, STATE, HLL, TABLE)),
            Map.entry(MEASURES, Set.of(ENGINE, AGGREGATES, PARTS, STATE, EXACT, HLL, TABLE, IO)),
            Map.entry(ENGINE, Set.of(SNAPSHOT, STATE, EXACT, TABLE)),
            Map.entry(SNAPSHOT, Set.of(CODEC, STATE, TABLE)),
            Map.entry(CODEC, Set.of(HLL, IO)),
            Map.entry(AGGREGATES, Set.of(PARTS, STATE, TABLE, IO)),
            Map.entry(BINS, Set.of(STATE, TABLE, IO)),
            Map.entry(EXACT, Set.of(STATE, TABLE, IO)),
            Map.entry(HLL, Set.of(STATE, TABLE, IO)),
            Map.entry(STATE, Set.of(TABLE, IO)),
            Map.entry(TABLE, Set.of()),
            Map.entry(IO, Set.of()));

    /** The API types that internal packages may name. */
    private static final Set<String> PLAIN_TYPES = Stream.of(
                    Aggregate.class, StateCodec.class, Bucket.class, KeyColumn.Type.class, ResultPart.Type.class)
            .map(Class::getName)
            .collect(Collectors.toSet());

    private static final DescribedPredicate<JavaClass> API = describe("public API", ArchitectureTest::isApi);

    private static boolean isApi(JavaClass type) {
        return !type.getPackageName().contains(".internal")
                && type.getModifiers().contains(JavaModifier.PUBLIC)
                && type.getEnclosingClass().map(ArchitectureTest::isApi).orElse(true);
    }

    @Test
    void importsRunOneWay() {
        assertThat(LIBRARY).allMatch(type -> IMPORTS.containsKey(type.getPackageName()));
        IMPORTS.forEach((from, allowed) -> noClasses()
                .that()
                .resideInAPackage(from)
                .should()
                .dependOnClassesThat(describe(
                        "are in none of " + allowed,
                        type -> IMPORTS.containsKey(type.getPackageName())
                                && !type.getPackageName().equals(from)
                                && !allowed.contains(type.getPackageName())
                                && !(from.contains(".internal") && PLAIN_TYPES.contains(type.getName()))))
                .allowEmptyShould(true)
                .check(LIBRARY));
    }

    @Test
    void theRootPackageIsMostlyPublicFaces() {
        assertThat(LIBRARY)
                .filteredOn(type -> type.getPackageName().equals(CORE)
                        && type.isTopLevelClass()
                        && !isApi(type)
                        && !type.getSimpleName().equals("package-info"))
                .hasSizeLessThanOrEqualTo(12);
    }

    @Test
    void optionalDependenciesStayInTheirOwnPackages() {
        Map.of(
                        FLINK,
                        "org.apache.flink..",
                        KAFKA,
                        "org.apache.kafka..",
                        REDIS,
                        "redis.clients..",
                        MICROMETER,
                        "io.micrometer..")
                .forEach((owner, dependency) -> noClasses()
                        .that()
                        .resideOutsideOfPackage(owner)
                        .should()
                        .dependOnClassesThat()
                        .resideInAPackage(dependency)
                        .check(LIBRARY));
    }

    @Test
    void nothingNeedsADriverOrTheInternalsOfTheJdk() {
        noClasses()
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.postgresql..", "sun..", "jdk.internal..")
                .check(LIBRARY);
    }

    @Test
    void theCoreStartsNoThreadUnaskedAndLeavesNothingInOne() {
        noClasses()
                .that()
                .resideInAnyPackage(CORE, "dev.upsum.internal..")
                .and()
                .doNotBelongToAnyOf(PeriodicSync.class)
                .should()
                .callMethod(Thread.class, "start")
                .orShould()
                .dependOnClassesThat()
                .areAssignableTo(Executor.class)
                .orShould()
                .dependOnClassesThat()
                .areAssignableTo(ThreadLocal.class)
                .check(LIBRARY);
    }

    @Test
    void publicTypesAreFinalClassesOrTheIntendedInterfaces() {
        classes()
                .that(API)
                .and()
                .areNotInterfaces()
                .and()
                .areNotEnums()
                .and()
                .doNotBelongToAnyOf(StorageException.class, StalePositionException.class)
                .should()
                .haveModifier(JavaModifier.FINAL)
                .check(LIBRARY);
        assertThat(LIBRARY.that(API))
                .filteredOn(JavaClass::isInterface)
                .extracting(JavaClass::getSimpleName)
                .isSubsetOf(
                        "AnyAggregator",
                        "Recorder",
                        "Drainable",
                        "Aggregate",
                        "Sink",
                        "Binder",
                        "RecordAction",
                        "RefusalHandler",
                        "Store",
                        "PositionedStore",
                        "Selection");
    }

    @Test
    void publicTypesHideTheirConstructors() {
        constructors()
                .that()
                .areDeclaredInClassesThat(API)
                .and()
                .areDeclaredInClassesThat(describe(
                        "are neither plain records nor what other stores throw",
                        type -> !type.isRecord()
                                && !type.isEquivalentTo(StorageException.class)
                                && !type.isEquivalentTo(StalePositionException.class)))
                .should()
                .notBePublic()
                .andShould()
                .notBeProtected()
                .check(LIBRARY);
    }

    @Test
    void publicSignaturesNameNoHiddenType() {
        List<JavaMember> members = LIBRARY.that(API).stream()
                .flatMap(type -> type.getMembers().stream())
                .filter(member -> member.getModifiers().contains(JavaModifier.PUBLIC))
                .toList();
        assertThat(members)
                .isNotEmpty()
                .allSatisfy(member -> assertThat(member.getAllInvolvedRawTypes())
                        .as(member.getFullName())
                        .noneMatch(type -> type.getPackageName().startsWith(CORE) && !isApi(type)));
    }

    @Test
    void everyPackageIsNullMarked() {
        assertThat(LIBRARY).allMatch(type -> type.getPackage().isAnnotatedWith(NullMarked.class));
    }
}
