#' @importFrom reticulate py_call py_get_attr py_is_null_xptr py_to_r
NULL

#' @importFrom reticulate %as%
#' @examplesIf rtensor_available()
#' with(tf$Session() %as% sess, sess$run(tf$constant(np_array(1:3, "int16"))))
#' array_reshape(1:6, c(2, 3))
#' @export
reticulate::`%as%`

#' @importFrom reticulate np_array
#' @export
reticulate::np_array

#' @importFrom reticulate array_reshape
#' @export
reticulate::array_reshape
