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
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.Test;

/** Holds the layout of the packages, and keeps the public surface closed to extension. */
class ArchitectureTest {
    private static final JavaClasses LIBRARY = new ClassFileImporter()
            .importUrl(Aggregator.class.getProtectionDomain().getCodeSource().getLocation());

    private static final String CORE = "dev.upsum";
    private static final String STATE = "dev.upsum.internal.state";
    private static final String TABLE = "dev.upsum.internal.table";
    private static final String IO = "dev.upsum.internal.io";
    private static final String JOURNAL = "dev.upsum.internal.journal";
    private static final String FLUSH = "dev.upsum.flush";
    private static final String FLINK = "dev.upsum.flink";
    private static final String MICROMETER = "dev.upsum.micrometer";

    /** Each package, and the others that it may import. */
    private static final Map<String, Set<String>> IMPORTS = Map.ofEntries(
            Map.entry("dev.upsum.postgres", Set.of(FLUSH, CORE)),
            Map.entry(FLUSH, Set.of(CORE, JOURNAL)),
            Map.entry(JOURNAL, Set.of(IO)),
            Map.entry(FLINK, Set.of(CORE)),
            Map.entry(MICROMETER, Set.of(FLUSH, CORE)),
            Map.entry(CORE, Set.of(STATE, TABLE, IO)),
            Map.entry(STATE, Set.of(TABLE, IO)),
            Map.entry(TABLE, Set.of()),
            Map.entry(IO, Set.of()));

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
                                && !allowed.contains(type.getPackageName())))
                .allowEmptyShould(true)
                .check(LIBRARY));
    }

    @Test
    void optionalDependenciesStayInTheirOwnPackages() {
        Map.of(FLINK, "org.apache.flink..", MICROMETER, "io.micrometer..")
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
    void theCoreStartsNoThreadAndKeepsNothingPerThread() {
        noClasses()
                .that()
                .resideInAnyPackage(CORE, STATE, TABLE, IO)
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
                .should()
                .haveModifier(JavaModifier.FINAL)
                .check(LIBRARY);
        assertThat(LIBRARY.that(API))
                .filteredOn(JavaClass::isInterface)
                .extracting(JavaClass::getSimpleName)
                .isSubsetOf("AnyAggregator", "Recorder", "Drainable", "Aggregate", "Sink", "Binder");
    }

    @Test
    void publicTypesHideTheirConstructors() {
        constructors()
                .that()
                .areDeclaredInClassesThat(API)
                .and()
                .areNotDeclaredIn(Bucket.class)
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
