/** The application that release/check builds from a deployed release. */
@NullMarked
package com.example;

import org.jspecify.annotations.NullMarked;
