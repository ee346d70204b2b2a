@setlocal
@if not defined RTENSOR_PYTHON set "RTENSOR_PYTHON=%RETICULATE_PYTHON%"
@if not defined RTENSOR_PYTHON set "RTENSOR_PYTHON=python"
@"%RTENSOR_PYTHON%" "%~dp0..\caffe.py" caffe %*
