package io.github.ulda4j.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.github.ulda4j.storage.StorageAdapter;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.platform.commons.support.AnnotationSupport;
import org.junit.platform.commons.support.HierarchyTraversalMode;
import org.junit.platform.commons.support.ReflectionSupport;

/** Tests that each rule of a contract fails an adapter that breaks it. */
final class Breakages<C> {
  private final Class<C> type;
  private final Function<Supplier<StorageAdapter>, C> contracts;
  private final List<DynamicTest> tests = new ArrayList<>();
  private final Set<String> rules = new HashSet<>();

  Breakages(Class<C> type, Function<Supplier<StorageAdapter>, C> contracts) {
    this.type = type;
    this.contracts = contracts;
  }

  void add(String rule, String fault, Function<SharedStorage.Store, StorageAdapter> broken) {
    rules.add(rule);
    tests.add(
        dynamicTest(
            rule + " fails an adapter that " + fault,
            () ->
                assertThatExceptionOfType(AssertionError.class)
                    .as("%s, of an adapter that %s", rule, fault)
                    .isThrownBy(() -> run(rule, broken))));
  }

  /** Shows that these rules pass an adapter which their broken ones extend. */
  void addSound(Function<SharedStorage.Store, StorageAdapter> sound, String... passed) {
    for (String rule : passed) {
      tests.add(dynamicTest(rule + " passes a sound adapter", () -> run(rule, sound)));
    }
  }

  /** Returns the tests, and one more that fails if a rule has none. */
  List<DynamicTest> tests() {
    tests.add(
        dynamicTest(
            "every rule has a broken adapter",
            () ->
                assertThat(methods(Test.class))
                    .extracting(Method::getName)
                    .containsExactlyInAnyOrderElementsOf(rules)));
    return tests;
  }

  private void run(String rule, Function<SharedStorage.Store, StorageAdapter> adapters)
      throws Exception {
    SharedStorage.Store store = new SharedStorage.Store();
    C contract = contracts.apply(() -> adapters.apply(store));
    Method test =
        methods(Test.class).stream()
            .filter(one -> one.getName().equals(rule))
            .findAny()
            .orElseThrow();
    methods(BeforeEach.class).forEach(method -> ReflectionSupport.invokeMethod(method, contract));
    try {
      ReflectionSupport.invokeMethod(test, contract);
    } finally {
      methods(AfterEach.class).forEach(method -> ReflectionSupport.invokeMethod(method, contract));
    }
  }

  private List<Method> methods(Class<? extends Annotation> annotation) {
    return AnnotationSupport.findAnnotatedMethods(
        type, annotation, HierarchyTraversalMode.TOP_DOWN);
  }
}
