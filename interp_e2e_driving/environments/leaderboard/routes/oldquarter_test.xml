<routes>
  <route id="0" town="oldquarter">
    <weathers>
      <weather route_percentage="0" cloudiness="78" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="10" sun_azimuth_angle="163" sun_altitude_angle="35" fog_density="10" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="59.3" y="48.8" z="0" />
      <position x="93.3" y="50.8" z="0" />
      <position x="117.2" y="52.3" z="0" />
      <position x="166.3" y="46.1" z="0" />
      <position x="169.3" y="46.1" z="0" />
      <position x="180.8" y="33.4" z="0" />
      <position x="177.9" y="-16.5" z="0" />
      <position x="177.1" y="-29.5" z="0" />
      <position x="163.8" y="-40.8" z="0" />
      <position x="113.9" y="-37.7" z="0" />
      <position x="105.9" y="-37.2" z="0" />
      <position x="98" y="-47" z="0" />
      <position x="104.2" y="-96.7" z="0" />
      <position x="105.2" y="-104.6" z="0" />
      <position x="116.2" y="-111.8" z="0" />
      <position x="163" y="-97" z="0" />
      <position x="173" y="-49.9" z="0" />
      <position x="174.2" y="-27.9" z="0" />
      <position x="177.1" y="22" z="0" />
      <position x="177.8" y="34" z="0" />
      <position x="178.2" y="56" z="0" />
      <position x="172.1" y="105.2" z="0" />
      <position x="128.9" y="125.4" z="0" />
      <position x="110" y="127.4" z="0" />
      <position x="100.7" y="118.3" z="0" />
      <position x="108.2" y="69.4" z="0" />
      <position x="107.6" y="61.4" z="0" />
      <position x="117.4" y="52.3" z="0" />
      <position x="166.4" y="46.1" z="0" />
      <position x="169.4" y="46.2" z="0" />
      <position x="178.2" y="56.1" z="0" />
      <position x="172" y="105.3" z="0" />
      <position x="128.8" y="125.4" z="0" />
      <position x="110.9" y="127.4" z="0" />
      <position x="89" y="129.8" z="0" />
      <position x="59.2" y="133.3" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="VehicleTurningRoute_1" type="VehicleTurningRoute">
        <trigger_point x="154.3" y="46.3" z="0" yaw="-5.7" />
      </scenario>
      <scenario name="DynamicObjectCrossing_2" type="DynamicObjectCrossing">
        <trigger_point x="158.8" y="-40.5" z="0" yaw="176.4" />
      </scenario>
      <scenario name="DynamicObjectCrossing_3" type="DynamicObjectCrossing">
        <trigger_point x="131" y="-109.5" z="0" yaw="9.8" />
      </scenario>
      <scenario name="ControlLoss_4" type="ControlLoss">
        <trigger_point x="178" y="62.9" z="0" yaw="91.5" />
      </scenario>
      <scenario name="DynamicObjectCrossing_5" type="DynamicObjectCrossing">
        <trigger_point x="100.4" y="112.3" z="0" yaw="-91.1" />
      </scenario>
    </scenarios>
  </route>
  <route id="1" town="oldquarter">
    <weathers>
      <weather route_percentage="0" cloudiness="51" precipitation="0" precipitation_deposits="50" wetness="0" wind_intensity="10" sun_azimuth_angle="41" sun_altitude_angle="35" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="73.5" y="-38.4" z="0" />
      <position x="26.8" y="-52.9" z="0" />
      <position x="20.8" y="-52.4" z="0" />
      <position x="-2" y="-50.1" z="0" />
      <position x="-51.7" y="-44.3" z="0" />
      <position x="-63.6" y="-42.9" z="0" />
      <position x="-88.1" y="-37.8" z="0" />
      <position x="-135.7" y="-44.2" z="0" />
      <position x="-148.6" y="-45.7" z="0" />
      <position x="-160.9" y="-32.9" z="0" />
      <position x="-158.2" y="17" z="0" />
      <position x="-157" y="40" z="0" />
      <position x="-155.7" y="61.9" z="0" />
      <position x="-146.8" y="110.7" z="0" />
      <position x="-102.6" y="129.3" z="0" />
      <position x="-80.7" y="130.8" z="0" />
      <position x="-67.9" y="119" z="0" />
      <position x="-64.9" y="69" z="0" />
      <position x="-64.1" y="56.1" z="0" />
      <position x="-53.6" y="46.5" z="0" />
      <position x="-3.6" y="46.5" z="0" />
      <position x="16.3" y="86" z="0" />
      <position x="14.1" y="129" z="0" />
      <position x="27.8" y="140" z="0" />
      <position x="77.4" y="134.2" z="0" />
      <position x="90.4" y="132.7" z="0" />
      <position x="112.2" y="130.3" z="0" />
      <position x="161" y="120.7" z="0" />
      <position x="180.5" y="77.4" z="0" />
      <position x="181.2" y="55.4" z="0" />
      <position x="180.8" y="33.4" z="0" />
      <position x="178.6" y="-4.5" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="DynamicObjectCrossing_1" type="DynamicObjectCrossing">
        <trigger_point x="-2" y="-50.1" z="0" yaw="173.3" />
      </scenario>
      <scenario name="HardBreakRoute_2" type="HardBreakRoute">
        <trigger_point x="-99.7" y="-35" z="0" yaw="170.3" />
      </scenario>
      <scenario name="HardBreakRoute_3" type="HardBreakRoute">
        <trigger_point x="-154.9" y="73.9" z="0" yaw="85.5" />
      </scenario>
      <scenario name="VehicleTurningRoute_4" type="VehicleTurningRoute">
        <trigger_point x="-95.7" y="129.9" z="0" yaw="4.5" />
      </scenario>
      <scenario name="DynamicObjectCrossing_5" type="DynamicObjectCrossing">
        <trigger_point x="-20.6" y="46.5" z="0" yaw="0" />
      </scenario>
      <scenario name="HardBreakRoute_6" type="HardBreakRoute">
        <trigger_point x="29.8" y="139.8" z="0" yaw="-6.7" />
      </scenario>
      <scenario name="ControlLoss_7" type="ControlLoss">
        <trigger_point x="141" y="126.7" z="0" yaw="-10.1" />
      </scenario>
    </scenarios>
  </route>
  <route id="2" town="oldquarter">
    <weathers>
      <weather route_percentage="0" cloudiness="83" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="10" sun_azimuth_angle="183" sun_altitude_angle="15" fog_density="10" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="13" y="-36.2" z="0" />
      <position x="12.6" y="-39.1" z="0" />
      <position x="-1.8" y="-50.1" z="0" />
      <position x="-51.5" y="-44.3" z="0" />
      <position x="-63.4" y="-42.9" z="0" />
      <position x="-87.9" y="-37.9" z="0" />
      <position x="-135.5" y="-44.2" z="0" />
      <position x="-148.4" y="-45.7" z="0" />
      <position x="-160.9" y="-33.1" z="0" />
      <position x="-158.3" y="16.8" z="0" />
      <position x="-157" y="39.8" z="0" />
      <position x="-143.5" y="50.9" z="0" />
      <position x="-93.6" y="48.1" z="0" />
      <position x="-75.6" y="47.1" z="0" />
      <position x="-62.8" y="33.3" z="0" />
      <position x="-74.1" y="-14.6" z="0" />
      <position x="-74.3" y="-27.6" z="0" />
      <position x="-72.8" y="-52.5" z="0" />
      <position x="-69.8" y="-102.4" z="0" />
      <position x="-69.2" y="-113.4" z="0" />
      <position x="-59" y="-124.8" z="0" />
      <position x="-9.3" y="-130.6" z="0" />
      <position x="4.6" y="-132.3" z="0" />
      <position x="27.4" y="-130.7" z="0" />
      <position x="76.2" y="-119.9" z="0" />
      <position x="94.7" y="-115.8" z="0" />
      <position x="116.4" y="-111.8" z="0" />
      <position x="163.2" y="-96.8" z="0" />
      <position x="173" y="-50.7" z="0" />
      <position x="174.2" y="-28.7" z="0" />
      <position x="177.1" y="21.2" z="0" />
      <position x="177.8" y="34.2" z="0" />
      <position x="168.6" y="43.1" z="0" />
      <position x="119.5" y="49.4" z="0" />
      <position x="116.5" y="49.2" z="0" />
      <position x="92.6" y="47.8" z="0" />
      <position x="68.6" y="46.4" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="DynamicObjectCrossing_1" type="DynamicObjectCrossing">
        <trigger_point x="-98.5" y="-35.3" z="0" yaw="168.9" />
      </scenario>
      <scenario name="VehicleTurningRoute_2" type="VehicleTurningRoute">
        <trigger_point x="-157.8" y="24.8" z="0" yaw="87" />
      </scenario>
      <scenario name="VehicleTurningRoute_3" type="VehicleTurningRoute">
        <trigger_point x="-70.1" y="-98.4" z="0" yaw="-86.6" />
      </scenario>
      <scenario name="DynamicObjectCrossing_4" type="DynamicObjectCrossing">
        <trigger_point x="124.3" y="-110.6" z="0" yaw="8.5" />
      </scenario>
      <scenario name="VehicleTurningRoute_5" type="VehicleTurningRoute">
        <trigger_point x="177" y="19.2" z="0" yaw="86.6" />
      </scenario>
    </scenarios>
  </route>
  <route id="3" town="oldquarter">
    <weathers>
      <weather route_percentage="0" cloudiness="27" precipitation="0" precipitation_deposits="50" wetness="0" wind_intensity="10" sun_azimuth_angle="232" sun_altitude_angle="75" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="18.9" y="94.5" z="0" />
      <position x="20.3" y="67.5" z="0" />
      <position x="29.1" y="55.7" z="0" />
      <position x="29.8" y="55" z="0" />
      <position x="43.2" y="47.9" z="0" />
      <position x="93.1" y="50.8" z="0" />
      <position x="104.7" y="62.1" z="0" />
      <position x="97.4" y="111" z="0" />
      <position x="97.8" y="120" z="0" />
      <position x="111.8" y="130.3" z="0" />
      <position x="160.6" y="120.9" z="0" />
      <position x="180.4" y="77.9" z="0" />
      <position x="181.2" y="55.9" z="0" />
      <position x="168.1" y="43.1" z="0" />
      <position x="119.1" y="49.4" z="0" />
      <position x="116.1" y="49.2" z="0" />
      <position x="105" y="37.3" z="0" />
      <position x="99.2" y="-12.4" z="0" />
      <position x="97.7" y="-24.3" z="0" />
      <position x="83.8" y="-37.3" z="0" />
      <position x="37.2" y="-52.9" z="0" />
      <position x="20.3" y="-52.4" z="0" />
      <position x="9.7" y="-38.6" z="0" />
      <position x="14.9" y="11.2" z="0" />
      <position x="16.2" y="23.1" z="0" />
      <position x="22.4" y="59.5" z="0" />
      <position x="29.2" y="55.5" z="0" />
      <position x="30" y="54.8" z="0" />
      <position x="30.4" y="35.6" z="0" />
      <position x="28.2" y="33.6" z="0" />
      <position x="19.1" y="22.1" z="0" />
      <position x="13.9" y="-27.6" z="0" />
      <position x="12.6" y="-39.6" z="0" />
      <position x="10" y="-61.4" z="0" />
      <position x="17.4" y="-110.2" z="0" />
      <position x="17.2" y="-123.2" z="0" />
      <position x="3.6" y="-135.2" z="0" />
      <position x="-46" y="-129.3" z="0" />
      <position x="-60.9" y="-127.6" z="0" />
      <position x="-81.9" y="-125.8" z="0" />
      <position x="-131.5" y="-120.9" z="0" />
      <position x="-143.7" y="-116.5" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="VehicleTurningRoute_1" type="VehicleTurningRoute">
        <trigger_point x="78.1" y="49.9" z="0" yaw="3.4" />
      </scenario>
      <scenario name="DynamicObjectCrossing_2" type="DynamicObjectCrossing">
        <trigger_point x="127.7" y="128.6" z="0" yaw="-7.3" />
      </scenario>
      <scenario name="VehicleTurningRoute_3" type="VehicleTurningRoute">
        <trigger_point x="131.1" y="49.4" z="0" yaw="175.4" />
      </scenario>
      <scenario name="SignalizedJunctionLeftTurn_4" type="SignalizedJunctionLeftTurn">
        <trigger_point x="35.3" y="-53" z="0" yaw="-178.7" />
      </scenario>
      <scenario name="HardBreakRoute_5" type="HardBreakRoute">
        <trigger_point x="18.4" y="15.1" z="0" yaw="-96" />
      </scenario>
      <scenario name="HardBreakRoute_6" type="HardBreakRoute">
        <trigger_point x="-7.3" y="-133.9" z="0" yaw="173.3" />
      </scenario>
    </scenarios>
  </route>
  <route id="4" town="oldquarter">
    <weathers>
      <weather route_percentage="0" cloudiness="30" precipitation="30" precipitation_deposits="30" wetness="30" wind_intensity="10" sun_azimuth_angle="330" sun_altitude_angle="5" fog_density="10" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-110.8" y="125.4" z="0" />
      <position x="-148.4" y="98.7" z="0" />
      <position x="-152.8" y="60" z="0" />
      <position x="-143.3" y="50.8" z="0" />
      <position x="-93.4" y="48.1" z="0" />
      <position x="-76.4" y="47.1" z="0" />
      <position x="-62.7" y="33.2" z="0" />
      <position x="-74.2" y="-14.8" z="0" />
      <position x="-74.3" y="-27.7" z="0" />
      <position x="-88.7" y="-37.7" z="0" />
      <position x="-136.3" y="-44.3" z="0" />
      <position x="-149.2" y="-45.8" z="0" />
      <position x="-158.5" y="-56.6" z="0" />
      <position x="-151.7" y="-105.5" z="0" />
      <position x="-106.1" y="-121.3" z="0" />
      <position x="-81.1" y="-122.9" z="0" />
      <position x="-72.2" y="-112.7" z="0" />
      <position x="-75.2" y="-62.8" z="0" />
      <position x="-75.8" y="-51.8" z="0" />
      <position x="-88" y="-37.9" z="0" />
      <position x="-135.6" y="-44.2" z="0" />
      <position x="-148.5" y="-45.7" z="0" />
      <position x="-160.9" y="-33" z="0" />
      <position x="-158.2" y="16.9" z="0" />
      <position x="-157" y="39.9" z="0" />
      <position x="-143.4" y="50.9" z="0" />
      <position x="-93.5" y="48.1" z="0" />
      <position x="-75.5" y="47.1" z="0" />
      <position x="-53.5" y="46.5" z="0" />
      <position x="-3.5" y="46.5" z="0" />
      <position x="-2.5" y="46.5" z="0" />
      <position x="29" y="55.7" z="0" />
      <position x="29.8" y="55" z="0" />
      <position x="30.5" y="35.8" z="0" />
      <position x="28.3" y="33.8" z="0" />
      <position x="9.4" y="54.1" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="VehicleTurningRoute_1" type="VehicleTurningRoute">
        <trigger_point x="-151.8" y="74.9" z="0" yaw="-95.3" />
      </scenario>
      <scenario name="DynamicObjectCrossing_2" type="DynamicObjectCrossing">
        <trigger_point x="-62.8" y="20.2" z="0" yaw="-95.5" />
      </scenario>
      <scenario name="VehicleTurningRoute_3" type="VehicleTurningRoute">
        <trigger_point x="-134.4" y="-44" z="0" yaw="-168" />
      </scenario>
      <scenario name="VehicleTurningRoute_4" type="VehicleTurningRoute">
        <trigger_point x="-96.1" y="-122" z="0" yaw="-3.2" />
      </scenario>
      <scenario name="HardBreakRoute_5" type="HardBreakRoute">
        <trigger_point x="-160.3" y="-23" z="0" yaw="87" />
      </scenario>
      <scenario name="VehicleTurningRoute_6" type="VehicleTurningRoute">
        <trigger_point x="-17.5" y="46.5" z="0" yaw="0" />
      </scenario>
    </scenarios>
  </route>
  <route id="5" town="oldquarter">
    <weathers>
      <weather route_percentage="0" cloudiness="60" precipitation="60" precipitation_deposits="60" wetness="60" wind_intensity="10" sun_azimuth_angle="2" sun_altitude_angle="5" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="172.4" y="110.8" z="0" />
      <position x="181.1" y="62.2" z="0" />
      <position x="181.2" y="55.2" z="0" />
      <position x="180.8" y="33.2" z="0" />
      <position x="177.9" y="-16.7" z="0" />
      <position x="177.1" y="-29.7" z="0" />
      <position x="163.6" y="-40.8" z="0" />
      <position x="113.7" y="-37.7" z="0" />
      <position x="106.7" y="-37.2" z="0" />
      <position x="98" y="-47.2" z="0" />
      <position x="104.2" y="-96.8" z="0" />
      <position x="105.2" y="-104.8" z="0" />
      <position x="94.3" y="-118.9" z="0" />
      <position x="45.5" y="-129.8" z="0" />
      <position x="26.9" y="-133.9" z="0" />
      <position x="3.1" y="-135.1" z="0" />
      <position x="-46.5" y="-129.3" z="0" />
      <position x="-60.4" y="-127.7" z="0" />
      <position x="-82.4" y="-125.8" z="0" />
      <position x="-132" y="-120.7" z="0" />
      <position x="-160.7" y="-85" z="0" />
      <position x="-161.5" y="-55.1" z="0" />
      <position x="-148.6" y="-42.7" z="0" />
      <position x="-100.7" y="-31.9" z="0" />
      <position x="-86.1" y="-35.3" z="0" />
      <position x="-72.8" y="-52.1" z="0" />
      <position x="-69.9" y="-102" z="0" />
      <position x="-69.2" y="-114" z="0" />
      <position x="-82.4" y="-125.8" z="0" />
      <position x="-132.1" y="-120.7" z="0" />
      <position x="-160.7" y="-85" z="0" />
      <position x="-161.5" y="-55" z="0" />
      <position x="-160.9" y="-33" z="0" />
      <position x="-159" y="2" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="HardBreakRoute_1" type="HardBreakRoute">
        <trigger_point x="180.6" y="29.2" z="0" yaw="-93.4" />
      </scenario>
      <scenario name="DynamicObjectCrossing_2" type="DynamicObjectCrossing">
        <trigger_point x="98.5" y="-51.2" z="0" yaw="-82.9" />
      </scenario>
      <scenario name="HardBreakRoute_3" type="HardBreakRoute">
        <trigger_point x="0.2" y="-134.8" z="0" yaw="173.3" />
      </scenario>
      <scenario name="DynamicObjectCrossing_4" type="DynamicObjectCrossing">
        <trigger_point x="-152" y="-110.1" z="0" yaw="128.7" />
      </scenario>
      <scenario name="VehicleTurningRoute_5" type="VehicleTurningRoute">
        <trigger_point x="-100.7" y="-31.9" z="0" yaw="-8.4" />
      </scenario>
    </scenarios>
  </route>
  <route id="6" town="oldquarter">
    <weathers>
      <weather route_percentage="0" cloudiness="54" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="10" sun_azimuth_angle="70" sun_altitude_angle="0" fog_density="10" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-156.8" y="-102.2" z="0" />
      <position x="-161.5" y="-54.7" z="0" />
      <position x="-160.9" y="-32.8" z="0" />
      <position x="-158.2" y="17.2" z="0" />
      <position x="-157.1" y="39.1" z="0" />
      <position x="-143.1" y="50.8" z="0" />
      <position x="-93.2" y="48.1" z="0" />
      <position x="-76.2" y="47.1" z="0" />
      <position x="-67.2" y="57.2" z="0" />
      <position x="-70.2" y="107.1" z="0" />
      <position x="-70.9" y="119.1" z="0" />
      <position x="-81.7" y="127.8" z="0" />
      <position x="-130.9" y="120.6" z="0" />
      <position x="-151.5" y="78.2" z="0" />
      <position x="-152.8" y="60.2" z="0" />
      <position x="-154.1" y="38.3" z="0" />
      <position x="-156.7" y="-11.7" z="0" />
      <position x="-157.9" y="-33.6" z="0" />
      <position x="-158.5" y="-56.6" z="0" />
      <position x="-151.7" y="-105.5" z="0" />
      <position x="-106" y="-121.3" z="0" />
      <position x="-81" y="-122.9" z="0" />
      <position x="-72.2" y="-112.6" z="0" />
      <position x="-75.2" y="-62.7" z="0" />
      <position x="-75.8" y="-51.7" z="0" />
      <position x="-88.1" y="-37.8" z="0" />
      <position x="-135.7" y="-44.2" z="0" />
      <position x="-148.6" y="-45.7" z="0" />
      <position x="-160.9" y="-32.9" z="0" />
      <position x="-158.2" y="17" z="0" />
      <position x="-157" y="40" z="0" />
      <position x="-155.7" y="61.9" z="0" />
      <position x="-146.8" y="110.7" z="0" />
      <position x="-141.2" y="117.7" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="ControlLoss_1" type="ControlLoss">
        <trigger_point x="-160.3" y="-22.8" z="0" yaw="87" />
      </scenario>
      <scenario name="SignalizedJunctionRightTurn_2" type="SignalizedJunctionRightTurn">
        <trigger_point x="-91.2" y="48" z="0" yaw="-3.2" />
      </scenario>
      <scenario name="HardBreakRoute_3" type="HardBreakRoute">
        <trigger_point x="-96.6" y="126.8" z="0" yaw="-175.1" />
      </scenario>
      <scenario name="DynamicObjectCrossing_4" type="DynamicObjectCrossing">
        <trigger_point x="-158.4" y="-70.6" z="0" yaw="-88.3" />
      </scenario>
      <scenario name="VehicleTurningRoute_5" type="VehicleTurningRoute">
        <trigger_point x="-74.9" y="-66.7" z="0" yaw="93.4" />
      </scenario>
      <scenario name="VehicleTurningRoute_6" type="VehicleTurningRoute">
        <trigger_point x="-133.8" y="-43.8" z="0" yaw="-167.6" />
      </scenario>
    </scenarios>
  </route>
  <route id="7" town="oldquarter">
    <weathers>
      <weather route_percentage="0" cloudiness="83" precipitation="30" precipitation_deposits="50" wetness="30" wind_intensity="10" sun_azimuth_angle="131" sun_altitude_angle="5" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-45.6" y="-45" z="0" />
      <position x="-63.5" y="-42.9" z="0" />
      <position x="-72.8" y="-52.3" z="0" />
      <position x="-69.8" y="-102.3" z="0" />
      <position x="-69.1" y="-114.2" z="0" />
      <position x="-59.1" y="-124.8" z="0" />
      <position x="-9.5" y="-130.6" z="0" />
      <position x="4.4" y="-132.2" z="0" />
      <position x="14.4" y="-121.5" z="0" />
      <position x="6.1" y="-72.7" z="0" />
      <position x="7.1" y="-60.7" z="0" />
      <position x="-1.8" y="-50.1" z="0" />
      <position x="-51.5" y="-44.3" z="0" />
      <position x="-63.4" y="-42.9" z="0" />
      <position x="-87.9" y="-37.9" z="0" />
      <position x="-135.5" y="-44.2" z="0" />
      <position x="-148.4" y="-45.7" z="0" />
      <position x="-160.9" y="-33.1" z="0" />
      <position x="-158.3" y="16.8" z="0" />
      <position x="-157" y="39.8" z="0" />
      <position x="-155.7" y="61.7" z="0" />
      <position x="-146.9" y="110.5" z="0" />
      <position x="-102.8" y="129.3" z="0" />
      <position x="-80.9" y="130.8" z="0" />
      <position x="-67.8" y="118.1" z="0" />
      <position x="-64.9" y="68.2" z="0" />
      <position x="-64.2" y="56.3" z="0" />
      <position x="-77.2" y="44.2" z="0" />
      <position x="-127.1" y="46.9" z="0" />
      <position x="-144.1" y="47.9" z="0" />
      <position x="-154.1" y="38.3" z="0" />
      <position x="-156.7" y="-11.6" z="0" />
      <position x="-157.9" y="-33.6" z="0" />
      <position x="-158.5" y="-56.6" z="0" />
      <position x="-151.7" y="-105.5" z="0" />
      <position x="-144.6" y="-112.4" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="VehicleTurningRoute_1" type="VehicleTurningRoute">
        <trigger_point x="-70" y="-99.3" z="0" yaw="-86.6" />
      </scenario>
      <scenario name="DynamicObjectCrossing_2" type="DynamicObjectCrossing">
        <trigger_point x="14.5" y="-118.5" z="0" yaw="87.9" />
      </scenario>
      <scenario name="DynamicObjectCrossing_3" type="DynamicObjectCrossing">
        <trigger_point x="-90.8" y="-37.1" z="0" yaw="164.7" />
      </scenario>
      <scenario name="DynamicObjectCrossing_4" type="DynamicObjectCrossing">
        <trigger_point x="-155.3" y="68.7" z="0" yaw="86.2" />
      </scenario>
      <scenario name="ControlLoss_5" type="ControlLoss">
        <trigger_point x="-67.4" y="111.2" z="0" yaw="-86.6" />
      </scenario>
      <scenario name="VehicleTurningRoute_6" type="VehicleTurningRoute">
        <trigger_point x="-129.1" y="47.1" z="0" yaw="176.8" />
      </scenario>
    </scenarios>
  </route>
</routes>
