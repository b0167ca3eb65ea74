package io.github.ulda4j.checks;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The order of packages that docs/architecture.md describes. */
class PackagesTest {
  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .importPaths(
              Stream.of("ulda-core", "ulda-jetty", "ulda-postgres", "ulda-testkit")
                  .map(module -> Project.ROOT.resolve(module + "/target/classes"))
                  .toList());

  /** Each may use only those before it. */
  private static final List<String> LAYERS =
      Stream.of(
              ".internal.heap",
              "",
              ".storage",
              ".admin",
              ".internal.protocol",
              ".internal.settings",
              ".internal.concurrency",
              ".internal.journal",
              ".internal.budget",
              ".internal.session",
              ".internal.stages..",
              ".internal.pipeline",
              ".internal.transfer",
              ".internal.router")
          .map(name -> "io.github.ulda4j" + name)
          .toList();

  @Test
  void noPackagesFormACycle() {
    slices().matching("io.github.(**)").should().beFreeOfCycles().check(CLASSES);
  }

  @Test
  void eachLayerOfCoreUsesOnlyThoseBelowIt() {
    for (int i = 1; i < LAYERS.size(); i++) {
      noClasses()
          .that()
          .resideInAPackage(LAYERS.get(i - 1))
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(LAYERS.subList(i, LAYERS.size()).toArray(String[]::new))
          .check(CLASSES);
    }
  }

  @Test
  void noPackageHoldsASingleClass() {
    assertThat(
            CLASSES.stream()
                .filter(type -> type.isTopLevelClass() && !type.getName().endsWith("-info"))
                .collect(Collectors.groupingBy(JavaClass::getPackageName)))
        .allSatisfy((name, types) -> assertThat(types).as(name).hasSizeGreaterThan(1));
  }
}
